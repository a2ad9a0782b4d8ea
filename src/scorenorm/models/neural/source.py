"""Finds a model's file, on disk or on the Hugging Face Hub. Planning uses it, so no numpy."""

import hashlib
import os
import re
from pathlib import Path

from scorenorm.errors import ScorenormError
from scorenorm.models.neural.runtime import remembered
from scorenorm.progress import log
from scorenorm.store.atomic import atomic
from scorenorm.user_cache import cache_folder

HUB_PREFIX = "hf:"
DEFAULT_MODEL = (
    "hf:Wespeaker/wespeaker-voxceleb-resnet34-LM@f0c48c298fd835726c27956a5d617bad7115627e"
    "/voxceleb_resnet34_LM.onnx"
)
DEFAULT_SHA256 = "7bb2f06e9df17cdf1ef14ee8a15ab08ed28e8d0ef5054ee135741560df2ec068"
_HUB_NAME = re.compile(r"hf:(\w[\w.-]*/\w[\w.-]*)(?:@(\w[^/]*))?/(.+)")
_COMMIT = re.compile("[0-9a-f]{40}")


def model_file(model: str) -> str:
    """The path of `model`, which is a file or `hf:OWNER/REPO[@REVISION]/FILE`."""
    path = _from_hub(model) if model.startswith(HUB_PREFIX) else os.path.expanduser(model)
    if not os.path.isfile(path):
        raise ScorenormError(
            f"{path} is not a file. Name an ONNX file, relative to {os.getcwd()}, or a hub's as "
            "`hf:OWNER/REPO/FILE`."
        )
    if model == DEFAULT_MODEL and remembered(path, _sha256) != DEFAULT_SHA256:
        raise ScorenormError(
            f"{path} is not the default model, whose SHA-256 is {DEFAULT_SHA256}. Delete "
            f"{os.path.realpath(path)} to download it again, or name the file as the model."
        )
    return path


def _from_hub(model: str) -> str:
    """A branch or tag keeps to the commit first fetched, whatever refreshes the hub's cache."""
    if not (parts := _HUB_NAME.fullmatch(model)) or ".." in model:
        raise ScorenormError(
            f"{model}: write `hf:OWNER/REPO/FILE` or `hf:OWNER/REPO@REVISION/FILE`."
        )
    repository, revision, file = parts[1], parts[2] or "main", parts[3]
    if _COMMIT.fullmatch(revision):
        return _fetched(model, repository, revision, file)
    record = Path(cache_folder(), f"scorenorm/revisions/{repository}@{revision}/{file}")
    if record.exists():
        return _fetched(model, repository, record.read_text().strip(), file)
    path = _fetched(model, repository, revision, file)
    with atomic(record) as temporary:
        temporary.write_text(Path(path.removesuffix(file)).name)  # snapshots/COMMIT/FILE
    return path


def _fetched(model: str, repository: str, revision: str, file: str) -> str:
    """A cached copy is used without asking the hub."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    try:
        if isinstance(cached := try_to_load_from_cache(repository, file, revision=revision), str):
            return cached
        log.info("downloading %s", model)
        return hf_hub_download(repository, file, revision=revision)
    except errors.GatedRepoError as error:
        raise ScorenormError(
            f"{model}: this model is gated. Accept its terms on the hub's page of {repository}, "
            "then run `hf auth login` with the same account."
        ) from error
    except (
        errors.RepositoryNotFoundError,
        errors.RevisionNotFoundError,
        errors.RemoteEntryNotFoundError,
        ValueError,
    ) as error:
        raise ScorenormError(
            f"{model}: the hub has no such file at revision {revision}, or does not let you read "
            "it. Check the name. For a private model, run `hf auth login` first."
        ) from error
    except Exception as error:  # of whichever HTTP library this release of the hub's client uses
        reason = error.__cause__ or error
        if isinstance(reason, errors.HfHubHTTPError) and reason.response.status_code in (401, 403):
            raise ScorenormError(
                f"{model}: the hub, or a proxy before it, refused the download (HTTP "
                f"{reason.response.status_code}). For a private or gated model, accept any terms "
                "and run `hf auth login`. Or fetch the file elsewhere and give its path as the "
                "model."
            ) from error
        cause = str(reason).strip().partition("\n")[0].rstrip(".")
        raise ScorenormError(
            f"{model}: not in the cache, and the download failed ({cause}). Run once with a "
            "network, or fetch the file elsewhere and give its path as the model."
        ) from error


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()

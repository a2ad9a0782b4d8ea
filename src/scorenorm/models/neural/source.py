"""Finds a model's file, on disk or on the Hugging Face Hub. Planning uses it, so no numpy."""

import os
import re

from scorenorm.errors import ScorenormError
from scorenorm.progress import log

DEFAULT_MODEL = "hf:Wespeaker/wespeaker-voxceleb-resnet34-LM/voxceleb_resnet34_LM.onnx"
HUB_PREFIX = "hf:"


def model_file(model: str) -> str:
    """The path of `model`, which is a file or `hf:OWNER/REPO/FILE`."""
    if model.startswith(HUB_PREFIX):
        return _from_hub(model)
    if not os.path.isfile(path := os.path.expanduser(model)):
        raise ScorenormError(
            f"{path} is not a file. Name an ONNX file, relative to {os.getcwd()}, or a hub's as "
            "`hf:OWNER/REPO/FILE`."
        )
    return path


def _from_hub(model: str) -> str:
    """A cached copy is used without asking the hub, so a model never changes by itself."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    if not (parts := re.fullmatch(r"([^/]+/[^/]+)/(.+)", model.removeprefix(HUB_PREFIX))):
        raise ScorenormError(f"{model}: write `hf:OWNER/REPO/FILE`, as in `{DEFAULT_MODEL}`.")
    repository, file = parts.groups()
    try:
        if isinstance(cached := try_to_load_from_cache(repository, file), str):
            return cached
        log.info("downloading %s", model)
        return hf_hub_download(repository, file)
    except (errors.RepositoryNotFoundError, errors.RemoteEntryNotFoundError, ValueError) as error:
        raise ScorenormError(
            f"{model}: the hub has no such file, or does not let you read it. Check the name. "
            "For a private or gated model, run `hf auth login` first."
        ) from error
    except Exception as error:  # of whichever HTTP library this release of the hub's client uses
        reason = error.__cause__ or error
        if isinstance(reason, errors.HfHubHTTPError) and reason.response.status_code in (401, 403):
            raise ScorenormError(
                f"{model}: the hub, or a proxy before it, refused the download (HTTP "
                f"{reason.response.status_code}). For a private or gated model, run "
                "`hf auth login`. Or fetch the file elsewhere and give its path as the model."
            ) from error
        cause = str(reason).strip().partition("\n")[0].rstrip(".")
        raise ScorenormError(
            f"{model}: not in the cache, and the download failed ({cause}). Run once with a "
            "network, or fetch the file elsewhere and give its path as the model."
        ) from error

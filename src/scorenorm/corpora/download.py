"""The free corpora: where they are, and how they are fetched and verified."""

import hashlib
import logging
import os
import re
import shutil
import tarfile
import tempfile
import time
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from scorenorm.errors import ScorenormError, likely_meant
from scorenorm.progress import SECONDS_BETWEEN_LINES, log
from scorenorm.store.atomic import PARTIAL

OPENSLR = "https://www.openslr.org"
# OpenSLR's resource number, its published MD5 and the size in MB.
LIBRISPEECH = {
    "dev-clean": (12, "42e2234ba48799c1f50f24a7926300a1", 338),
    "dev-other": (12, "c8d0bcc9cca99d4f8b62fcc847357931", 314),
    "test-clean": (12, "32fa31d27d2e1cad72775fee3f4849a9", 347),
    "test-other": (12, "fb5a50374b501bb3bac4815ee91d3135", 329),
    "train-clean-100": (12, "2a93770f6d5c6c964bc36631d331a522", 6387),
    "train-clean-360": (12, "c0e676e450a7ff2f54aeade5171606fa", 23049),
    "train-other-500": (12, "d1a0fd59409feb2c614ce4d30c387708", 30594),
    "dev-clean-2": (31, "6d7ab67ac6a1d2c993d050e16d61080d", 126),
    "train-clean-5": (31, "5df7d4e78065366204ca6845bb08f490", 333),
}
AN4_ARCHIVES = "https://github.com/cmusphinx/an4/archive"
AN4_COMMIT = "b567d132f43304e70a2b2eca6077f22255311812"
# GitHub packs an archive on demand and its bytes may change, so the speech itself is verified.
SPEECH = "speech:"
AN4_CHECKSUM = f"{SPEECH}ee0412ac6c0d7f3e83fe6b875ab9f86bfb79fd7ce0c15153ed8dabcc27059515"
AN4_MEGABYTES = 64


class Archive(NamedTuple):
    name: str
    url: str
    checksum: str
    megabytes: int
    folder: str  # inside the archive: the reader's `path`


def archives(format: str, subsets: Sequence[str], mirror: str | None) -> list[Archive]:
    """What must be downloaded for a corpus. `mirror` takes the place of the usual site."""
    if mirror and not re.match(r"https?://", mirror):
        raise ScorenormError(
            f"`mirror` must start with http:// or https://, but is {mirror!r}. For a copy on "
            "disk, unpack it and set `path` in place of `download`."
        )
    if format == "an4":
        url = f"{(mirror or AN4_ARCHIVES).rstrip('/')}/{AN4_COMMIT}.tar.gz"
        return [Archive("an4", url, AN4_CHECKSUM, AN4_MEGABYTES, f"an4-{AN4_COMMIT}")]
    if format != "librispeech":
        raise ScorenormError(
            f"only librispeech and an4 can be downloaded, not {format}. Set `path`."
        )
    if not subsets:
        raise ScorenormError(f"name the `subsets` to download, from: {', '.join(LIBRISPEECH)}.")
    site = re.sub(r"(/resources(/\d+)?)?/*$", "", mirror or OPENSLR)
    found = []
    for name in sorted({subset.lower() for subset in subsets}):
        if name not in LIBRISPEECH:
            raise ScorenormError(f"LibriSpeech has no `{name}`. {likely_meant(name, LIBRISPEECH)}")
        resource, md5, megabytes = LIBRISPEECH[name]
        url = f"{site}/resources/{resource}/{name}.tar.gz"
        found.append(Archive(name, url, f"md5:{md5}", megabytes, "LibriSpeech"))
    return found


def fetch(archive: Archive, folder: Path) -> Path:
    """Download, verify and unpack into `folder`, which several archives may share.

    Returns the reader's path. Nothing appears there until all is verified.
    """
    log.info("Downloading %s, about %d MB, from %s", archive.name, archive.megabytes, archive.url)
    folder.parent.mkdir(parents=True, exist_ok=True)
    needed, free = 2 * archive.megabytes, shutil.disk_usage(folder.parent).free // 10**6
    if free < needed:
        raise ScorenormError(
            f"{folder.parent}: {archive.name} needs {needed:,} MB while it is unpacked, and "
            f"{free:,} MB are free. Make room, or set `results` to another disk."
        )
    with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=folder.parent) as scratch:
        unpacked = Path(scratch, "unpacked")
        packed = _download(archive, scratch)
        log.info("Unpacking %s", archive.name)
        _unpack(packed, unpacked, archive.url)
        corpus = unpacked / archive.folder
        if not corpus.is_dir() or (
            archive.checksum.startswith(SPEECH) and speech_checksum(corpus) != archive.checksum
        ):
            raise _mismatch(archive)
        _move_into(unpacked, folder)
    return folder / archive.folder


def speech_checksum(an4_folder: Path) -> str:
    """SHA-256 over each utterance's id, rate, length, words and 16-bit samples."""
    from scorenorm.corpora.readers import read_corpus
    from scorenorm.formats.audio import decode_audio

    digest = hashlib.sha256()
    for row in read_corpus("an4", an4_folder).utterances:
        samples, rate = decode_audio(row.path)
        digest.update(f"{row.id} {rate} {len(samples)} {row.text}\n".encode())
        digest.update((samples * 2**15).astype("<i2").tobytes())
    return SPEECH + digest.hexdigest()


def _mismatch(archive: Archive) -> ScorenormError:
    return ScorenormError(
        f"{archive.url}: the download does not match its checksum, and was deleted. Run again, "
        "set another `mirror`, or set `path` to a copy of your own."
    )


class _Progress:
    """The part of tqdm's interface that pooch calls, as log lines."""

    def __init__(self, archive: Archive) -> None:
        self._archive, self._bytes, self._last_line = archive, 0, time.monotonic()

    def update(self, size: int) -> None:
        self._bytes += size
        if time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            name, whole = self._archive.name, self._archive.megabytes
            log.info("%s: %d of about %d MB", name, self._bytes // 10**6, whole)
            self._last_line = time.monotonic()

    def reset(self) -> None:
        self._bytes = 0

    close = reset


def _download(archive: Archive, scratch: str) -> str:
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    try:
        return pooch.retrieve(
            archive.url,
            None if archive.checksum.startswith(SPEECH) else archive.checksum,
            fname="packed",
            path=scratch,
            downloader=pooch.HTTPDownloader(_Progress(archive), chunk_size=2**18, timeout=60),
        )
    except OSError as error:
        raise ScorenormError(
            f"{archive.url}: the download failed ({error}). Run again, set another `mirror`, or "
            "set `path` to a copy of your own."
        ) from None
    except ValueError:
        raise _mismatch(archive) from None


def _unpack(packed: str, folder: Path, url: str) -> None:
    """Write plain files only, and only under `folder`. Early Python 3.11 has no tar filters."""
    try:
        with tarfile.open(packed) as tar:
            for member in tar:
                name = PurePosixPath(member.name)
                if name.is_absolute() or ".." in name.parts:
                    raise tarfile.TarError(f"{member.name!r} lies outside its folder")
                if member.isfile() and (source := tar.extractfile(member)):
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    with open(folder / name, "wb") as target:
                        shutil.copyfileobj(source, target)
    except (tarfile.TarError, EOFError, zlib.error, OSError) as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise ScorenormError(
            f"{url}: cannot be unpacked ({cause}). Run again, or set another `mirror`."
        ) from None


def _move_into(source: Path, target: Path) -> None:
    """Rename whole folders wherever `target` lacks them, so that a subset appears at once."""
    if source.is_dir() and target.is_dir():
        for child in source.iterdir():
            _move_into(child, target / child.name)
    else:
        os.replace(source, target)

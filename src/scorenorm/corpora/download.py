"""The free corpora: where they are, and how they are fetched and verified."""

import gzip
import hashlib
import re
import shutil
import tarfile
import time
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from scorenorm.errors import ScorenormError, likely_meant
from scorenorm.progress import SECONDS_BETWEEN_LINES, log
from scorenorm.store.atomic import atomic
from scorenorm.store.digests import digest_of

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
OCEAN_CHECKSUM = "sha256:876c34b828c2ebcc35ba2ff1ba5947d50e6b0162fc4a4af91db0942422b3bdd5"
OCEAN_MEGABYTES = 521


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
    site = re.sub(r"(/resources(/\d+)?)?/*$", "", mirror or OPENSLR)
    if format == "speechocean762":
        url = f"{site}/resources/101/{format}.tar.gz"
        return [Archive(format, url, OCEAN_CHECKSUM, OCEAN_MEGABYTES, format)]
    if format != "librispeech":
        raise ScorenormError(
            f"only librispeech, an4 and speechocean762 can be downloaded, not {format}. Set `path`."
        )
    if not subsets:
        raise ScorenormError(f"name the `subsets` to download, from: {', '.join(LIBRISPEECH)}.")
    found = []
    for name in sorted({subset.lower() for subset in subsets}):
        if name not in LIBRISPEECH:
            raise ScorenormError(f"LibriSpeech has no `{name}`. {likely_meant(name, LIBRISPEECH)}")
        resource, md5, megabytes = LIBRISPEECH[name]
        url = f"{site}/resources/{resource}/{name}.tar.gz"
        found.append(Archive(name, url, f"md5:{md5}", megabytes, "LibriSpeech"))
    return found


def download_key(archive: Archive) -> str:
    """The name of its folder in the store. No upgrade and no other mirror changes it."""
    return digest_of(archive.checksum)


def adopt_old_folder(archive: Archive, downloads: Path) -> None:
    """Give the archive's folder its key, if an early version named it otherwise.

    Such a folder appeared only once verified, and its marker records no checksum.
    """
    marker = downloads / f"{download_key(archive)}.npz"
    content = Path(archive.folder, archive.name if archive.name in LIBRISPEECH else "")
    for old in downloads.glob("*.npz"):
        if not marker.exists() and (downloads / old.stem / content).is_dir():
            with suppress(zipfile.BadZipFile), zipfile.ZipFile(old) as stored:
                if "checksum" not in stored.namelist():
                    old.with_suffix("").rename(marker.with_suffix(""))
                    old.rename(marker)


def fetch(archive: Archive, folder: Path) -> Path:
    """Download, verify and unpack into `folder`, all or nothing. Returns the reader's path."""
    log.info("Downloading %s, about %d MB, from %s", archive.name, archive.megabytes, archive.url)
    folder.parent.mkdir(parents=True, exist_ok=True)
    packed = folder.with_suffix(".part")  # outlives a broken transfer, which then resumes
    needed = 2 * archive.megabytes - (packed.stat().st_size // 10**6 if packed.exists() else 0)
    free = shutil.disk_usage(folder.parent).free // 10**6
    if free < needed:
        raise ScorenormError(
            f"{folder.parent}: {archive.name} needs {needed:,} MB while it is unpacked, and "
            f"{free:,} MB are free. Make room, or set `results` to another disk."
        )
    _download(archive, packed)
    try:
        with atomic(folder) as unpacked:
            _verify_and_unpack(archive, packed, unpacked)
    except ScorenormError:
        packed.unlink()
        raise
    packed.unlink(missing_ok=True)
    return folder / archive.folder


def speech_checksum(an4_folder: Path) -> str:
    """SHA-256 over each utterance's id, rate, length, words and 16-bit samples."""
    from scorenorm.audio.recording import Recording
    from scorenorm.corpora.readers import read_corpus

    digest = hashlib.sha256()
    for row in read_corpus("an4", an4_folder).utterances:
        recording = Recording(row.path)
        samples, rate = recording.samples(), recording.info().rate
        digest.update(f"{row.id} {rate} {len(samples)} {row.text}\n".encode())
        digest.update((samples * 2**15).astype("<i2").tobytes())
    return SPEECH + digest.hexdigest()


def _download(archive: Archive, packed: Path) -> None:
    import requests

    start, last_line = packed.stat().st_size if packed.exists() else 0, time.monotonic()
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    try:
        with requests.get(archive.url, headers=headers, stream=True, timeout=60) as response:
            if start and response.status_code == 416:  # there are no more bytes
                return
            response.raise_for_status()
            # Not append mode: a job that outlived a killed run may be writing the same bytes.
            with open(packed, "r+b" if start and response.status_code == 206 else "wb") as file:
                file.seek(start if response.status_code == 206 else 0)
                for block in response.iter_content(2**16):
                    file.write(block)
                    if time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
                        done, last_line = file.tell() // 10**6, time.monotonic()
                        log.info("%s: %d of about %d MB", archive.name, done, archive.megabytes)
    except requests.RequestException as error:
        raise ScorenormError(
            f"{archive.url}: the download failed ({error}). Run again to resume it, set another "
            "`mirror`, or set `path` to a copy of your own."
        ) from None


def _verify_and_unpack(archive: Archive, packed: Path, folder: Path) -> None:
    by_speech, corpus = archive.checksum.startswith(SPEECH), folder / archive.folder
    log.info("Unpacking %s", archive.name)
    with open(packed, "rb") as file:
        algorithm, _, expected = archive.checksum.partition(":")
        if by_speech or hashlib.file_digest(file, algorithm).hexdigest() == expected:
            _unpack(packed, folder, archive.url)
    if not corpus.is_dir() or (by_speech and speech_checksum(corpus) != archive.checksum):
        raise ScorenormError(
            f"{archive.url}: the download does not match its checksum, and was deleted. Run "
            "again, set another `mirror`, or set `path` to a copy of your own."
        )


def _unpack(packed: Path, folder: Path, url: str) -> None:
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
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise ScorenormError(
            f"{url}: cannot be unpacked ({cause}). Run again, or set another `mirror`."
        ) from None

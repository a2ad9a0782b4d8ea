"""Checks audio headers for truncation, which decoders accept silently."""

import os
import re
from typing import BinaryIO, NamedTuple

from scorenorm.errors import ScorenormError

HEAD_BYTES = 8192
MATROSKA = b"\x1a\x45\xdf\xa3"
MISCOUNTED_BYTES = 64  # some writers count the header into the size of the data
LONGEST_OGG_PAGE = 27 + 255 + 255 * 255


class Header(NamedTuple):
    needs_ffmpeg: bool = False
    timed: bool = False  # the duration that FFmpeg reports is stored, not estimated
    coded_frames: int = 0  # what an MP3 says it holds, with the codec's own padding
    # Only SPHERE's header is parsed for these.
    frames: int = 0
    rate: int = 0
    channels: int = 1


def inspect_header(file: BinaryIO) -> Header:
    """Tell the container by its first bytes, and refuse what is plainly unreadable."""
    head = file.read(HEAD_BYTES)
    if not head:
        raise ScorenormError("the file is empty. Copy it again.")
    if head.startswith(b"NIST_1A"):
        return _sphere(head)
    if head.startswith(b"OggS"):
        _require_whole_ogg_page(file)
    if head.startswith(b"ID3") and len(head) > 10:
        file.seek(10 + sum(byte << 7 * (3 - place) for place, byte in enumerate(head[6:10])))
        head = file.read(HEAD_BYTES)
    if re.match(rb"\0*\xff[\xe0-\xff]", head):
        # libsndfile stops an MP3 at its estimated length, which is wrong at a variable bit rate.
        return Header(needs_ffmpeg=True, coded_frames=_mp3_frames(head.lstrip(b"\0")))
    return Header(timed=head[4:8] == b"ftyp" or head.startswith(MATROSKA))


def require_whole_data_chunk(libsndfile_log: str) -> None:
    """libsndfile shortens a cut WAV, RF64, W64, AIFF or AU, and says so only in its log."""
    if re.search(r"^RIFF : \d+$", libsndfile_log, re.MULTILINE):
        return  # the file is as long as its outer chunk says, whatever the data chunk claims
    pattern = r"^ *(?:data|SSND|Data Size|Riff size|riff) *: (\d+) \(should be (\d+)\)"
    for sizes in re.findall(pattern, libsndfile_log, re.MULTILINE):
        promised, present = map(int, sizes)
        if present < promised - MISCOUNTED_BYTES and not _is_placeholder(promised, present):
            raise ScorenormError(
                f"truncated: it holds {present:,} of the {promised:,} bytes that its header "
                "promises. Copy it again. If it is whole and only the header is wrong, rewrite it "
                "with `ffmpeg -i IN -c copy OUT`."
            )


def _is_placeholder(promised: int, present: int) -> bool:
    """A program that streams cannot know the size, and writes a huge one: often 1, 2 or 4 GiB."""
    near_a_limit = any(abs(promised - 2**bits) <= 2**20 for bits in (30, 31, 32))
    return near_a_limit or promised >= max(10**8, 100 * present)


def _mp3_frames(first: bytes) -> int:
    """The length in a Xing or VBRI header, or 0. FFmpeg discards it if the file is padded."""
    match = re.search(rb"(?:(?:Xing|Info)...(.)|VBRI.{10})(.{4})", first[:64], re.DOTALL)
    if not match or (match[1] and not match[1][0] & 1):  # a flag says whether the count is there
        return 0
    return int.from_bytes(match[2]) * (1152 if first[1] & 8 else 576)


def _sphere(head: bytes) -> Header:
    text, end, _ = head.decode("latin-1").partition("end_head")
    if not end:
        raise ScorenormError("truncated or damaged: its SPHERE header has no end. Copy it again.")
    fields = dict(re.findall(r"^(\w+) +-\w+ +(\S+)", text, re.MULTILINE))
    coding = fields.get("sample_coding", "pcm").lower()
    compressed = "embedded" in coding
    if compressed and not coding.startswith("pcm,embedded-shorten"):
        raise ScorenormError(
            f"SPHERE coded as `{coding}` cannot be decoded here. Convert it first with the LDC's "
            "sph2pipe: `sph2pipe -p -f wav IN OUT`."
        )
    frames, rate, channels = (
        int(digits[0]) if (digits := re.match(r"\d+", fields.get(name, ""))) else 0
        for name in ("sample_count", "sample_rate", "channel_count")
    )
    return Header(needs_ffmpeg=compressed, frames=frames, rate=rate, channels=channels or 1)


def _require_whole_ogg_page(file: BinaryIO) -> None:
    """Ogg stores no length. Recorders often omit the end-of-stream flag, so that proves nothing."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - LONGEST_OGG_PAGE))
    tail = file.read()
    for match in re.finditer(b"OggS\0", tail):
        page = tail[match.start() :]
        if len(page) > 27:
            size = 27 + page[26] + sum(page[27 : 27 + page[26]])
            ends_stream = page[5] & 4
            if size == len(page) or (ends_stream and size < len(page)):
                return
    raise ScorenormError("truncated: it ends in the middle of an Ogg page. Copy it again.")

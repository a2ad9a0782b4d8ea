"""What decoders pass over in silence: files joined end to end, and truncation.

Planning tells audio from other files with it, so no numpy.
"""

import re
import struct
import zlib
from collections.abc import Iterator
from mmap import mmap
from typing import NamedTuple, TypeAlias

from scorenorm.errors import ScorenormError

Content: TypeAlias = bytes | mmap

HEAD_BYTES = 8192
MISCOUNTED_BYTES = 64  # some writers count the header into the size of the data
MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))  # each byte's bits reversed

# How each container begins. These are long enough not to occur within audio by chance.
SIGNATURES = {
    name: re.compile(pattern, re.DOTALL)
    for name, pattern in {
        "wav": rb"RIF[FX]....WAVE",
        "rf64": rb"RF64....WAVE",
        "w64": rb"riff\x2e\x91\xcf\x11",
        "aiff": rb"FORM....AIF[FC]",
        "au": rb"\.snd\0\0......\0\0\0",
        "caf": rb"caff\0\x01\0\0",
        "sphere": rb"NIST_1A\s",
        "flac": rb"fLaC[\0\x80]\0\0\x22",
        "ogg": rb"OggS\0\x02[\0\xff]{8}",
        "amr": rb"#!AMR(?:-WB)?\n",
        "mp4": rb"\0\0\0.ftyp(?!hei|mif|avi)",  # the brands left out are pictures
        "matroska": rb"\x1a\x45\xdf\xa3.{1,8}\x42\x86\x81",
        "id3": rb"ID3[\x02-\x04]\0[\0\x40\x80]\0[\0-\x7f]{3}",
    }.items()
}
# Telephone systems store these without a header. By extension: FFmpeg's format, and the rate.
HEADERLESS = {
    **dict.fromkeys(["ulaw", "mulaw", "ul", "pcmu"], ("mulaw", 8000)),
    **dict.fromkeys(["alaw", "al", "pcma"], ("alaw", 8000)),
    "sln16": ("s16le", 16000),
    "sln": ("s16le", 8000),
    "gsm": ("gsm", 8000),
}


class AudioHeader(NamedTuple):
    needs_ffmpeg: bool = False
    timed: bool = False  # the duration that FFmpeg reports is stored, not estimated
    coded_frames: int = 0  # what an MP3 says it holds, with the codec's own padding
    headerless: tuple[str, int] | None = None
    # Only SPHERE's header is parsed for these.
    frames: int = 0
    rate: int = 0
    channels: int = 1


def looks_like_audio(path: str) -> bool:
    with open(path, "rb") as file:
        head = file.read(64)
    mp3_or_aac = re.match(rb"\xff[\xe2\xe3\xf1\xf2\xf3\xf9\xfa\xfb]", head)
    return bool(_container(head) or mp3_or_aac)


def joined_parts(content: Content) -> list[slice]:
    """Where each file lies, if several were written end to end."""
    starts = [0]
    while (start := _next_file(content, starts[-1])) < len(content):
        starts.append(start)
    parts = list(map(slice, starts, [*starts[1:], len(content)]))
    return [part for part in parts if _holds_audio(content, part)] or parts[:1]


def _next_file(content: Content, start: int) -> int:
    """Where the next file of the same container or of a common one begins, or else the end."""
    container, end = _container(content, start), len(content)
    if container is None:
        return end
    own_end = _own_end(content, container, start)
    # These three may hold another container's header, as that of their codec.
    others = () if container in ("caf", "matroska", "mp4") else ("wav", "flac", "ogg")
    for name in dict.fromkeys([container, *others]):
        # A tag may stand directly before its own file.
        if found := SIGNATURES[name].search(content, own_end + (name != container == "id3"), end):
            end = found.start()
    return end


def inspect_header(content: Content, extension: str) -> AudioHeader:
    """Tell the container by its first bytes, and refuse what is plainly unreadable."""
    if not len(content):
        raise ScorenormError("the file is empty. Copy it again.")
    start = _after_tags(content, 0)
    container, head = _container(content, start), content[start : start + HEAD_BYTES]
    if container is None and extension in HEADERLESS and not start:
        return AudioHeader(needs_ffmpeg=True, headerless=HEADERLESS[extension])
    if container == "sphere":
        return _sphere(head)
    if container == "ogg":
        _require_intact_ogg_pages(content, start)
        # libsndfile would read the first of several streams.
        return AudioHeader(needs_ffmpeg=len(_first_ogg_pages(content, start)) > 1)
    if re.match(rb"\0*\xff[\xe0-\xff]", head):
        # libsndfile stops an MP3 at its estimated length, which is wrong at a variable bit rate.
        return AudioHeader(needs_ffmpeg=True, coded_frames=_mp3_frames(head.lstrip(b"\0")))
    if promise := _promised_bytes(content, container, start):
        _require_as_promised(content, *promise)
    return AudioHeader(timed=container in ("mp4", "matroska"))


def _container(content: Content, start: int = 0) -> str | None:
    return next((name for name, each in SIGNATURES.items() if each.match(content, start)), None)


def _own_end(content: Content, container: str, start: int) -> int:
    """How far the file at `start` certainly reaches. A signature before that is its own."""
    if container == "id3":
        return _after_tags(content, start)
    if container == "ogg":
        return _first_ogg_pages(content, start)[-1]
    if container in ("wav", "aiff") and (end := _outer_end(content, start)) <= len(content):
        return max(end - MISCOUNTED_BYTES, start + 1)
    return start + 1


def _holds_audio(content: Content, part: slice) -> bool:
    """A header or a tag may stand alone."""
    fewest = 128 if _container(content, part.start) == "id3" else 44
    return part.stop - _after_tags(content, part.start) > fewest


def _after_tags(content: Content, start: int) -> int:
    while (
        content[start : start + 3] == b"ID3" and len(size := content[start + 6 : start + 10]) == 4
    ):
        start += 10 + sum(byte << 7 * (3 - place) for place, byte in enumerate(size))
    return start


def _outer_end(content: Content, start: int) -> int:
    little = content[start : start + 4] == b"RIFF"
    return start + 8 + int.from_bytes(content[start + 4 : start + 8], "little" if little else "big")


def _chunks(content: Content, at: int, layout: str) -> Iterator[tuple[bytes, int, int]]:
    """Each chunk's name, first byte and size."""
    while at + 8 <= len(content):
        name, size = struct.unpack_from(layout, content, at)
        yield name, at + 8, size
        at += 8 + size + size % 2


def _promised_bytes(content: Content, container: str | None, start: int) -> tuple[int, int] | None:
    """Where the samples begin and their size, by the header of a format that stores them plain."""
    if container in ("rf64", "w64"):
        at, uncounted = (start + 20, 8) if container == "rf64" else (start + 16, 0)
        return start, int.from_bytes(content[at : at + 8], "little") + uncounted
    if container == "au":
        offset, size = struct.unpack_from(">II", content, start + 4)
        return start + offset, size
    if container in ("wav", "aiff"):
        layout = "<4sI" if content[start : start + 4] == b"RIFF" else ">4sI"
        for name, first, size in _chunks(content, start + 12, layout):
            if name in (b"data", b"SSND"):
                # A file as long as its outer chunk says is whole, whatever the data chunk claims.
                whole = _outer_end(content, start) <= len(content)
                return first, min(size, len(content) - first) if whole else size
    return None


def _require_as_promised(content: Content, first: int, promised: int) -> None:
    """libsndfile reads the lesser of what is promised and what is there, without a word."""
    present = len(content) - first
    if present < promised - MISCOUNTED_BYTES and not _is_placeholder(promised, present):
        raise ScorenormError(
            f"truncated: it holds {max(present, 0):,} of the {promised:,} bytes that its header "
            "promises. Copy it again. If it is whole and only the header is wrong, rewrite it "
            "with `ffmpeg -i IN -c copy OUT`."
        )
    following = content[first + promised : first + promised + HEAD_BYTES]
    is_tag = re.match(
        rb"\0*(?:ID3|TAG|APETAGEX|(?!data)[ -~]{4}(?:...\0|\0))", following, re.DOTALL
    )
    if promised > 8 and len(following) == HEAD_BYTES and any(following) and not is_tag:
        raise ScorenormError(
            f"its header covers only {promised:,} of its {present:,} bytes, so the rest would not "
            "be heard. Rewrite it, a WAV with `ffmpeg -ignore_length 1 -i IN -c copy OUT`."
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


def _sphere(head: bytes) -> AudioHeader:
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
    return AudioHeader(needs_ffmpeg=compressed, frames=frames, rate=rate, channels=channels or 1)


def _ogg_page_size(content: Content, start: int) -> int:
    count = sum(content[start + 26 : start + 27])
    return 27 + count + sum(content[start + 27 : start + 27 + count])


def _first_ogg_pages(content: Content, start: int) -> list[int]:
    """The ends of the pages that open the streams of the file at `start`, one for each."""
    ends = []
    while SIGNATURES["ogg"].match(content, start):
        start += _ogg_page_size(content, start)
        ends.append(start)
    return ends


def _require_intact_ogg_pages(content: Content, start: int) -> None:
    """Ogg stores no length, and decoders skip a bad page. Tags may follow a stream's last page.

    Recorders often omit the end-of-stream flag, so its absence proves nothing.
    """
    ended = False
    while start < len(content) and not (ended and content[start : start + 4] != b"OggS"):
        page = content[start : start + _ogg_page_size(content, start)].translate(MIRRORED)
        # Ogg's checksum is zlib's with the bits in the other order, and without its inversions.
        checksum = zlib.crc32(page[:22] + bytes(4) + page[26:], 0xFFFFFFFF) ^ 0xFFFFFFFF
        if not any(page[:4]) or page[22:26] != checksum.to_bytes(4, "big"):
            raise ScorenormError(
                f"truncated or damaged: its Ogg page at byte {start:,} is not whole. Copy it again."
            )
        start, ended = start + len(page), bool(content[start + 5] & 4)

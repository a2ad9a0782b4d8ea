"""The file behind a command in wav.scp. No command is ever run."""

import os
import re
import shlex
from typing import NamedTuple

from scorenorm.errors import ScorenormError

FILE = r"(?P<file>[^-\0][^\0]*|-)\0"
RATE = r"(?P<rate>[\d.]+k?)"
SOX_OPTION = (
    r"(?:-[qVRDGsL]\d?|--no-dither|-twav|-b\d+|(?:-t|--type)\0(?!raw|[usa][blw1-9]\b)\w+"
    r"|(?:-b|--bits)\0\d+|(?:-e|--encoding)\0(?:signed|float)[\w-]*|(?:-c|--channels)\0?1)\0"
)
FFMPEG_OPTION = (
    r"(?:-y|-vn|-nostdin|-hide_banner|-nostats|(?:-v|-loglevel|-f|-threads|-ab)\0\w+"
    r"|(?:-acodec|-c:a)\0pcm_[sf](?:16|24|32)le|-ac\0[1])\0"
)
# The arguments, each ended by a NUL, with which a program changes nothing but the coding, the
# rate or the channel.
DECODERS = {
    "cat": FILE,
    "sph2pipe": rf"(?:-p\0|-f\0\w+\0|-c\0?(?P<channel>[12])\0)*{FILE}",
    "flac": rf"(?:(?:-[cdsf]+|--decode|--stdout|--silent|--totally-silent)\0)*{FILE}(?:-[cds]+\0)*",
    "sox": (
        rf"(?:{SOX_OPTION})*{FILE}(?:{SOX_OPTION}|(?:-r|--rate)\0?{RATE}\0)*-\0"
        r"(?:remix\0(?P<channel>[1-9]\d?)\0|channels\0[1]\0|rate\0(?:-\w\0)?(?P<effect>[\d.]+k?)\0)*"
    ),
    "ffmpeg": (rf"(?:{FFMPEG_OPTION})*-i\0{FILE}(?:{FFMPEG_OPTION}|-ar\0{RATE}\0)*(?:-|pipe:1?)\0"),
}


class Source(NamedTuple):
    file: str
    channel: int = 0
    rate: str = ""  # that the command would resample to


def source_of(entry: str, place: str) -> Source:
    """What an entry of wav.scp stands for: a file, or a pipe of commands that only decode one."""
    if re.search(r"\.ark:\d+$", entry):
        raise ScorenormError(f"{place}: audio inside an archive cannot be read. List plain files.")
    if not entry.endswith("|"):
        return Source(entry)
    source = Source("-")
    for command in entry[:-1].split("|"):
        found = _decoded(command)
        # The first command must name a file, and the others read from it.
        if not found or (found["file"] == "-") == (source.file == "-"):
            raise ScorenormError(
                f"{place}: commands are never run, and `{command.strip()[:200]}` is not one that "
                f"only decodes a file with {', '.join(DECODERS)}. Write its output to a file, and "
                "list that."
            )
        source = Source(
            found["file"] if source.file == "-" else source.file,
            source.channel or int(found.get("channel") or 0),
            found.get("effect") or found.get("rate") or source.rate,
        )
    return source


def _decoded(command: str) -> dict[str, str] | None:
    command = re.sub(r"\s(2>|<)\s*/dev/null", " ", command)
    try:
        # shlex is slow, and lists have a million lines.
        program, *words = (
            shlex.split(command) if re.search(r"""["'\\]""", command) else command.split()
        )
    except ValueError:
        return None
    pattern = DECODERS.get(os.path.basename(program))
    match = re.fullmatch(pattern, "".join(f"{word}\0" for word in words)) if pattern else None
    return match.groupdict() if match else None

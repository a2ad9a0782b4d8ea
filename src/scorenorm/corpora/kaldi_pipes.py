"""The file behind a command in wav.scp. No command is ever run."""

import math
import os
import re
import shlex
from typing import NamedTuple

from scorenorm.errors import ScorenormError
from scorenorm.formats.table import parse_seconds

FILE = r"(?P<file>[^-\0][^\0]*|-)\0"
RATE = r"(?P<rate>[\d.]+k?)"
SOX_OPTION = (
    r"(?:-[qVRDGsL]\d?|--no-dither|-twav|-b\d+|(?:-t|--type)\0(?!raw|[usa][blw1-9]\b)\w+"
    r"|(?:-b|--bits)\0\d+|(?:-e|--encoding)\0(?:signed|float)[\w-]*|(?:-c|--channels)\0?1)\0"
)
TIME = r"\d[\d:.]*|\.\d+"
TIME_GROUPS = {"start", "end", "length"}
SOX_EFFECT = (
    r"remix\0(?!.*remix\0)(?:(?P<channel>[1-9]\d?)|-)\0|channels\0[1]\0|dither\0"
    r"|rate\0(?:-\w\0)?(?P<rate_>[\d.]+k?)\0"
    rf"|trim\0(?!.*trim\0)=?(?P<start>{TIME})\0(?:(?:=(?P<end>{TIME})|(?P<length>{TIME}))\0)?"
)
FFMPEG_OPTION = (
    r"(?:-y|-vn|-nostdin|-hide_banner|-nostats|(?:-v|-loglevel|-f|-threads|-ab)\0\w+"
    r"|(?:-acodec|-c:a)\0pcm_[sf](?:16|24|32)le|-sample_fmt\0s16|-ac\0[1]|-map\0[0]:a(?::0)?)\0"
)
# -t and -to mean something else on the other side of -i from -ss. The lookaheads refuse that.
FFMPEG_INPUT = (
    rf"-ss\0(?!.*-ss\0|.*-i\0.*-to\0)(?P<start>{TIME})\0"
    rf"|(?:-t\0(?P<length>{TIME})|-to\0(?P<end>{TIME}))\0(?!.*-i\0.*-(?:ss|t|to)\0)"
)
FFMPEG_OUTPUT = (
    rf"(?:-ar\0{RATE}|-ss\0(?P<start_>{TIME})|-t\0(?P<length_>{TIME})|-to\0(?P<end_>{TIME})"
    r"|(?:-map_channel\0[0]\.0\.|-af\0pan=(?:mono|1c)\|c0=c)(?P<index>\d\d?)"
    r"(?!.*(?:-map_channel|-af)\0))\0"
)
# The arguments, each ended by a NUL, with which a program only decodes, resamples, picks a channel
# or cuts out one span. A group's name may end in `_` where it is needed twice.
DECODERS = {
    "cat": FILE,
    "sph2pipe": (
        rf"(?:-p\0|-f\0\w+\0|-c\0?(?P<channel>[12])\0|-t\0(?P<start>[\d.]*):(?P<end>[\d.]*)\0)*"
        rf"{FILE}(?:-p\0|-f\0\w+\0|-c\0?(?P<channel_>[12])\0)*"
    ),
    "flac": rf"(?:(?:-[cdsf]+|--decode|--stdout|--silent|--totally-silent)\0)*{FILE}(?:-[cds]+\0)*",
    "sox": (
        rf"(?:{SOX_OPTION})*{FILE}(?:{SOX_OPTION}|(?:-r|--rate)\0?{RATE}\0)*-\0(?:{SOX_EFFECT})*"
    ),
    "ffmpeg": (
        rf"(?:{FFMPEG_OPTION}|{FFMPEG_INPUT})*-i\0{FILE}"
        rf"(?:{FFMPEG_OPTION}|{FFMPEG_OUTPUT})*(?:-|pipe:1?)\0"
    ),
}


class PipeSource(NamedTuple):
    file: str
    channel: int = 0
    rate: str = ""  # that the command would resample to
    start: float = 0.0
    end: float = math.inf

    def cut(self, start: float, end: float) -> "PipeSource":
        """The part between two times, which count from its own start."""
        if self.start:
            start, end = (round(self.start + time, 6) for time in (start, end))
        return self._replace(start=start, end=min(end, self.end))


def source_of(entry: str, place: str) -> PipeSource:
    """What an entry of wav.scp stands for: a file, or a pipe that decodes a span of one."""
    if re.search(r"\.ark:\d+$", entry):
        raise ScorenormError(f"{place}: audio inside an archive cannot be read. List plain files.")
    if not entry.endswith("|"):
        return PipeSource(entry)
    source = PipeSource("-")
    for command in re.findall(r"""((?:"[^"]*"|'[^']*'|[^|])*+)\|""", entry) or [entry]:
        found = _decoded(command)
        # The first command must name a file, and the others read from it.
        if not found or (found["file"] == "-") == (source.file == "-"):
            raise ScorenormError(
                f"{place}: commands are never run, and `{command.strip()[:200]}` is not one that "
                f"only decodes a file, or cuts it at times in seconds, with {', '.join(DECODERS)}. "
                "Write its output to a file, and list that."
            )
        times = {key: parse_seconds(found[key], place) for key in found.keys() & TIME_GROUPS}
        start = times.get("start", 0.0)
        end = round(start + times["length"], 6) if "length" in times else times.get("end", math.inf)
        channel = int(found["index"]) + 1 if "index" in found else int(found.get("channel", 0))
        source = source.cut(start, end)._replace(
            file=found["file"] if source.file == "-" else source.file,
            channel=source.channel or channel,
            rate=found.get("rate", source.rate),
        )
    return source


def _decoded(command: str) -> dict[str, str] | None:
    command = re.sub(r"\s(2>|<)\s*/dev/null", " ", command)
    command = re.sub(r"(?<=\s-i\s)\s*pipe:0?(?=\s)", "-", command)
    try:
        # shlex is slow, and lists have a million lines.
        program, *words = (
            shlex.split(command) if re.search(r"""["'\\]""", command) else command.split()
        )
    except ValueError:
        return None
    pattern = DECODERS.get(os.path.basename(program))
    match = re.fullmatch(pattern, "".join(f"{word}\0" for word in words)) if pattern else None
    return match and {name.rstrip("_"): text for name, text in match.groupdict().items() if text}

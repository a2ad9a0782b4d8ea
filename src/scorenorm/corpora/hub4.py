"""Hub-4 Broadcast News: the SGML transcripts of 1996 (`Segment`) and 1997 (`turn`)."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scorenorm.corpora.files import walk
from scorenorm.corpora.manifest import Manifest
from scorenorm.corpora.turns import FOCUS_CONDITIONS, UNKNOWN_SPEAKERS, Turn, manifest_of
from scorenorm.errors import ScorenormError
from scorenorm.formats.table import GENDERS, parse_seconds
from scorenorm.store.notes import Note

TRANSCRIPT_EXTENSIONS = ("txt", "sgml", "sgm", "sgl")
MOST_CHARACTERS = 10_000_000  # an hour's transcript has about 100,000
TAG = re.compile(r'<(/?\w+)((?:"[^"<\n]*"|[^<>])*+)>([^<]*)')
ATTRIBUTE = re.compile(r"""\b(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s,]+))""")
# A role in place of a name says nothing about who fills it in another show.
ANONYMOUS = re.compile(
    r"(?<![a-z])(spkr|spk|speaker|unknown|unidentified|anon|anonymous|announcer|anchor|reporter"
    r"|caller|male|female|man|woman)(?![a-z])",
    re.IGNORECASE,
)
NOT_WORDS = re.compile(r"\{[^}]*\}|\[[^\]]*\]+|[\^%@*+#~()]|(?<!\w)_")


class Tag(NamedTuple):
    place: str
    name: str  # lower case, like the attributes' names
    attributes: dict[str, str]
    text: str  # up to the next tag

    def value(self, *names: str) -> str:
        for name in names:
            if value := self.attributes.get(name.lower()):
                return value
        raise ScorenormError(f"{self.place}: <{self.name}> lacks `{names[0]}`. Add it.")

    def seconds(self, *names: str) -> float:
        return parse_seconds(self.value(*names), self.place)

    def span(self) -> tuple[float, float]:
        return self.seconds("S_time", "startTime"), self.seconds("E_time", "endTime")

    def word(self, name: str) -> str:
        return self.attributes.get(name, "").lower()


def read(path: Path, *, audio: Path | None) -> Manifest:
    files = walk(path) if path.is_dir() else walk(path.parent, depth=0)
    documents = {
        Path(file.path): list(_tags(Path(file.path)))
        for file in files
        if file.extension in TRANSCRIPT_EXTENSIONS or Path(file.path) == path
    }
    speakers = {
        tag.word("name"): tag
        for tags in documents.values()
        for tag in tags
        if tag.name == "speaker"
    }
    turns = [
        turn
        for file, tags in documents.items()
        if path.is_dir() or file == path
        for turn in _turns(file.stem, tags, speakers)
    ]
    # Transcripts contain errors, and users cannot be asked to edit a licensed corpus.
    women, men = ({turn.speaker for turn in turns if turn.gender == gender} for gender in "fm")
    disputed = women & men
    turns = [turn._replace(gender="") if turn.speaker in disputed else turn for turn in turns]
    manifest = manifest_of(turns, path, audio, "global")  # `_turns` made the others unique
    manifest.left_out += [
        Note("warning", "", f"{path}: {speaker!r} is marked as both sexes, and counts as neither.")
        for speaker in disputed
    ]
    return manifest


def _tags(path: Path) -> Iterator[Tag]:
    with path.open(encoding="latin-1") as file:
        sgml = file.read(MOST_CHARACTERS + 1)
    # The corpus's manuals are .txt too, and quote transcripts.
    if not re.match(r"(ï»¿)?\s*<", sgml):
        return
    if len(sgml) > MOST_CHARACTERS:
        raise ScorenormError(
            f"{path}: it has over {MOST_CHARACTERS:,} characters, too many for the transcript of "
            "one show. Move it out of the corpus's folder."
        )
    line, position = 1, 0
    for match in TAG.finditer(sgml):
        line, position = line + sgml.count("\n", position, match.start()), match.start()
        attributes = {name.lower(): "".join(value) for name, *value in ATTRIBUTE.findall(match[2])}
        yield Tag(f"{path}, line {line}", match[1].lower(), attributes, match[3])


def _turns(show: str, tags: list[Tag], speakers: dict[str, Tag]) -> Iterator[Turn]:
    backgrounds = sorted(
        (tag.seconds("Time"), tag.word("type"), tag.word("level") != "off")
        for tag in tags
        if tag.name == "background" and "time" in tag.attributes
    )
    spoken: list[tuple[Tag, list[str]]] = []
    inside = False
    for tag in tags:
        if tag.name in ("segment", "turn"):
            spoken.append((tag, []))
            inside = True
        elif tag.name in ("/segment", "/turn", "/section", "/episode"):
            inside = False
        elif tag.name == "overlap" and tag.attributes:
            yield Turn(tag.place, show, "", *tag.span())
        if inside:
            spoken[-1][1].append(tag.text)
    if inside:
        raise ScorenormError(f"{spoken[-1][0].place}: the file ends in this turn. Copy it again.")
    for tag, texts in spoken:
        name, (start, end) = tag.value("Speaker"), tag.span()
        listed = speakers.get(name.lower(), tag)
        gender = GENDERS.get(listed.word("sex") or tag.word("spkrtype"), "")
        if ANONYMOUS.search(name) and name.lower() not in UNKNOWN_SPEAKERS:
            name = f"{show.rstrip('_').lower()}/{name}"
        levels = {kind: on for time, kind, on in backgrounds if time <= (start + end) / 2}
        condition = _condition(tag, listed, {kind for kind, on in levels.items() if on})
        text = " ".join(NOT_WORDS.sub("", " ".join(texts)).split())
        yield Turn(tag.place, show, name, start, end, "", gender, text, condition)


def _condition(segment: Tag, speaker: Tag, backgrounds: set[str]) -> str:
    """The evaluation's focus condition. The 1997 transcripts do not say enough to tell it."""
    if not segment.word("fidelity"):
        return ""
    studio, planned = segment.word("fidelity") == "high", segment.word("mode") != "spontaneous"
    if speaker.word("dialect").startswith("non"):
        code = "f5" if studio and planned and not backgrounds else "fx"
    elif not backgrounds:
        code = "f2" if not studio else "f0" if planned else "f1"
    elif studio and "music" not in backgrounds:
        code = "f4"
    else:
        code = "f3" if studio and backgrounds == {"music"} else "fx"
    return FOCUS_CONDITIONS[code]

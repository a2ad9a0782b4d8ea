"""The table of corpus formats, and the one place where manifests are validated.

Readers run at every planning, so they open no audio and import nothing heavy.
"""

from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from scorenorm.corpora.manifest import Manifest, Utterance
from scorenorm.errors import ScorenormError, a_few, likely_meant
from scorenorm.formats.names import canonical


class Reader(NamedTuple):
    module: str  # its `read(path, **options)` returns a Manifest
    layout: str  # what `path` should be, for messages
    options: tuple[str, ...] = ()


READERS = {
    "an4": Reader("an4", "the folder that holds etc/ and wav/", ("subsets",)),
    "csv": Reader("csv_table", "a table with the columns `path` and `speaker`", ("audio",)),
    "folders": Reader("folders", "a folder of speaker/session/file or speaker/file"),
    "hub4": Reader("hub4", "an SGML transcript or a folder of them", ("audio",)),
    "kaldi": Reader("kaldi", "the folder that holds wav.scp and utt2spk"),
    "librispeech": Reader("librispeech", "a folder of subset/reader/chapter/file", ("subsets",)),
    "rttm": Reader("rttm", "an .rttm file or a folder of them", ("audio", "speaker_labels")),
    "speechocean762": Reader("speechocean", "the folder that holds WAVE/ and train/", ("subsets",)),
    "stm": Reader("stm", "an .stm file or a folder of them", ("audio", "speaker_labels")),
    "timit": Reader("timit", "the folder that holds TRAIN/ and TEST/", ("subsets",)),
    "yoho": Reader("yoho", "the folder that holds enroll/ and verify/"),
}


def read_corpus(
    format: str,
    path: Path,
    *,
    subsets: Sequence[str] = (),
    audio: Path | None = None,
    speaker_labels: str | None = None,
) -> Manifest:
    """Read and validate a corpus. Its rows are sorted by id."""
    if format not in READERS:
        raise ScorenormError(f"unknown corpus format `{format}`. {likely_meant(format, READERS)}")
    reader = READERS[format]
    given = {"subsets": subsets, "audio": audio, "speaker_labels": speaker_labels}
    for option, value in given.items():
        if value and option not in reader.options:
            formats = ", ".join(name for name in READERS if option in READERS[name].options)
            raise ScorenormError(f"`{option}` applies to {formats}, not to {format}. Remove it.")
    if not path.exists():
        raise ScorenormError(f"{path} does not exist. Set `path` to {reader.layout}.")
    if audio and not audio.is_dir():
        raise ScorenormError(f"{audio} is not a folder. Set `audio` to the folder of recordings.")

    read = import_module(f"scorenorm.corpora.{reader.module}").read
    try:
        manifest: Manifest = read(path, **{option: given[option] for option in reader.options})
    except OSError as error:
        raise ScorenormError(
            f"{error.filename}: cannot be read ({error.strerror}). `path` should be "
            f"{reader.layout}."
        ) from None
    if not manifest.utterances:
        dropped = [note for note in manifest.left_out if note.name]
        example = "".join(f" Left out: {n.name} ({n.reason})." for n in dropped[:1])
        raise ScorenormError(
            f"{path}: no speech found in the {format} layout.{example} `path` should be "
            f"{reader.layout}."
        )
    utterances = sorted(u._replace(speaker=canonical(u.speaker)) for u in manifest.utterances)
    _validate(path, utterances)
    return Manifest(_fill_genders(path, utterances), sorted(set(manifest.left_out)))


def _validate(path: Path, utterances: list[Utterance]) -> None:
    """Check ids and times. The reader has already checked that the audio files exist."""
    if twice := [name for name, count in Counter(u.id for u in utterances).items() if count > 1]:
        first, second, *_ = (u.path for u in utterances if u.id == twice[0])
        raise ScorenormError(
            f"{path}: ids must be unique, but these recur: {a_few(twice)} (the first for {first} "
            f"and {second}). Remove the repeats or give each its own id."
        )
    if backwards := [u for u in utterances if not 0 <= u.start < u.end]:
        raise ScorenormError(
            f"{path}: `end` must come after `start`, but does not in "
            f"{a_few([u.id for u in backwards])} (the first runs from {backwards[0].start:g} s to "
            f"{backwards[0].end:g} s). Correct the times; `end` is not a duration."
        )


def _fill_genders(path: Path, utterances: list[Utterance]) -> list[Utterance]:
    """Give all of a speaker's rows the gender that any of them states."""
    stated: dict[str, Utterance] = {}
    for row in utterances:
        if row.gender and (first := stated.setdefault(row.speaker, row)).gender != row.gender:
            raise ScorenormError(
                f"{path}: speaker {row.speaker!r} is {first.gender} in {first.id!r} but "
                f"{row.gender} in {row.id!r}. Correct one, or name two people differently."
            )
    return [row._replace(gender=stated.get(row.speaker, row).gender) for row in utterances]

"""Shows like Broadcast News: SPHERE files in which speakers take turns, with STM transcripts."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.corpora.synthetic.channel import CLEAN, DEGRADED, TELEPHONE
from scorenorm.corpora.synthetic.speakers import Speaker, corpus_tag, write_sphere
from scorenorm.corpora.synthetic.tract import RATE
from scorenorm.corpora.synthetic.words import everyday_words
from scorenorm.progress import progress
from scorenorm.seeds import derive_seed

_SPEAKERS_PER_SHOW = 4
_CONDITIONS = {"f0": CLEAN, "f2": TELEPHONE, "f4": DEGRADED}
_CONDITION_SHARES = (0.6, 0.2, 0.2)
_GENDERS = {"f": "female", "m": "male"}
_BREAKS = (
    ("inter_segment_gap", "<o,,unknown>"),
    ("excluded_region", "<o,,unknown> IGNORE_TIME_SEGMENT_IN_SCORING"),
)
_BREAK_CHANCE = 0.2


class _Turn(NamedTuple):
    speaker: str
    label_and_text: str
    samples: Vector


def write_stm(
    folder: Path, speakers: Sequence[Speaker], share: slice, *, sessions: int, seconds: float
) -> None:
    shows = []
    for session in range(1, sessions + 1):
        order = sorted(speakers, key=lambda one: derive_seed(one.seed, one.id, "cast", session))
        for number, first in enumerate(range(0, len(order), _SPEAKERS_PER_SHOW), 1):
            name = f"{corpus_tag(order[0].corpus)}_day{session}_show{number}"
            shows.append((name, session, order[first : first + _SPEAKERS_PER_SHOW]))
    for name, session, cast in progress(shows[share], "Synthesising shows"):
        rounds = zip_longest(*(_turns(speaker, session, seconds) for speaker in cast))
        turns = filter(None, chain.from_iterable(rounds))
        _write_show(folder, name, _with_breaks(turns, cast[0].rng("breaks", session)))


def _turns(speaker: Speaker, number: int, seconds: float) -> Iterator[_Turn]:
    rng = speaker.rng("script", number)
    condition = str(rng.choice(list(_CONDITIONS), p=_CONDITION_SHARES))
    session = speaker.session(str(number), _CONDITIONS[condition])
    label, words = f"<o,{condition},{_GENDERS[speaker.gender]}>", everyday_words(rng)
    while seconds > 0:
        # About three words fill a second: the last turn is cut to overshoot little.
        said = list(islice(words, min(int(rng.integers(8, 25)), 3 + int(3 * seconds))))
        samples = session.record(said).samples
        seconds -= len(samples) / RATE
        yield _Turn(speaker.id, f"{label} {' '.join(said)}", samples)


def _with_breaks(turns: Iterator[_Turn], rng: np.random.Generator) -> Iterator[_Turn]:
    for turn in turns:
        yield turn
        if rng.random() < _BREAK_CHANCE:
            yield _Turn(*_BREAKS[rng.integers(len(_BREAKS))], rng.normal(0, 0.002, RATE // 2))


def _write_show(folder: Path, name: str, turns: Iterator[_Turn]) -> None:
    lines = [";; Synthetic speech\n"]

    def transcribed() -> Iterator[Vector]:
        """A turn at a time, since a long show's samples take gigabytes as floats."""
        start = 0
        for speaker, label_and_text, samples in turns:
            end = start + len(samples)
            times = f"{start / RATE:.3f} {end / RATE:.3f}"
            lines.append(f"{name} 1 {speaker} {times} {label_and_text}\n")
            start = end
            yield samples

    write_sphere(folder / f"{name}.sph", transcribed(), RATE)
    (folder / f"{name}.stm").write_text("".join(lines), encoding="ascii")

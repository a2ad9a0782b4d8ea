"""A speaker's voice, how it drifts from session to session, and how it says a string of words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.corpora.synthetic.phones import DURATIONS_MS, GESTURES, ROWS, TARGETS
from scorenorm.corpora.synthetic.tract import RATE, STEP, articulate
from scorenorm.corpora.synthetic.words import phones_of


class Spread(NamedTuple):
    """Standard deviations of each trait's logarithm. Their ratios set the task's difficulty."""

    pitch: float
    tract: float  # length, which scales all formants
    formant: float  # each formant, over all phones
    phone: float  # each formant of each phone
    source: float  # tilt and breathiness
    tempo: float


BETWEEN_SPEAKERS = Spread(pitch=0.14, tract=0.04, formant=0.04, phone=0.09, source=0.3, tempo=0.08)
BETWEEN_SESSIONS = Spread(
    pitch=0.03, tract=0.005, formant=0.005, phone=0.01, source=0.1, tempo=0.04
)
BETWEEN_TOKENS = 0.02  # each formant, each time that a phone is said
_PITCH_AND_SCALE = {"f": (205.0, 1.14), "m": (118.0, 1.0)}
_PAUSE_CHANCE = 0.12


class TimedLabel(NamedTuple):
    start: int  # samples
    end: int
    label: str


@dataclass(frozen=True)
class Rendition:
    samples: Vector
    rows: list[int]  # of the gestures that were made
    edges: Indices  # the sample at which each begins, and the last one's end
    word_gestures: list[tuple[int, int, str]]

    def phones(self) -> list[TimedLabel]:
        """TIMIT's labels, under which a closure stands apart and a diphthong is whole."""
        spans: list[TimedLabel] = []
        for row, start, end in zip(self.rows, self.edges, self.edges[1:], strict=False):
            label = GESTURES[row].label
            if row and GESTURES[row - 1].label == label:
                start = spans.pop().start
            spans.append(TimedLabel(start, end, label))
        return spans

    def words(self) -> list[TimedLabel]:
        return [TimedLabel(self.edges[a], self.edges[b], word) for a, b, word in self.word_gestures]


@dataclass(frozen=True)
class Voice:
    targets: Matrix  # this voice's own `phones.TARGETS`
    pitch: float
    f4: float
    softness: float = 0.6  # the odds of the glottal filter's pole
    breathiness: float = 0.06
    tempo: float = 1.0

    @classmethod
    def average(cls, gender: str) -> Self:
        pitch, scale = _PITCH_AND_SCALE[gender]
        targets = TARGETS.copy()
        targets[:, :4] *= scale
        return cls(targets, pitch, 3500 * scale)

    def varied(self, spread: Spread, rng: np.random.Generator) -> Self:
        scales = rng.lognormal(0, spread.tract) * rng.lognormal(0, spread.formant, 4)
        targets = self.targets.copy()
        targets[:, :4] *= scales * rng.lognormal(0, spread.phone, (len(targets), 4))
        return replace(
            self,
            targets=targets,
            pitch=self.pitch * rng.lognormal(0, spread.pitch),
            f4=self.f4 * scales[3],
            softness=self.softness * rng.lognormal(0, spread.source),
            breathiness=self.breathiness * rng.lognormal(0, spread.source),
            tempo=self.tempo * rng.lognormal(0, spread.tempo),
        )

    def say(self, words: Sequence[str], rng: np.random.Generator) -> Rendition:
        rows, word_gestures = [*ROWS["H#"]], []
        for index, word in enumerate(words):
            if index and rng.random() < _PAUSE_CHANCE:
                rows += ROWS["PAU"]
            first = len(rows)
            for phone in phones_of(word):
                rows += ROWS[phone]
            word_gestures.append((first, len(rows), word))
        rows += ROWS["H#"]

        ms = DURATIONS_MS[rows] * rng.lognormal(0, 0.2, len(rows)) / self.tempo
        steps = np.ceil(ms * RATE / (1000 * STEP)).astype(np.int64)
        edges = np.concatenate([[0], np.cumsum(steps)])
        targets = self.targets[rows]
        targets[:, :4] *= rng.lognormal(0, BETWEEN_TOKENS, (len(rows), 4))
        targets[:, 4:7] *= rng.lognormal(0, 0.2, (len(rows), 1))
        targets[:, 5] += self.breathiness * targets[:, 4]
        # Pitch wanders, and falls towards the end.
        accents = rng.lognormal(0, 0.08, len(edges[::3])) * np.linspace(1.08, 0.92, len(edges[::3]))
        pitch = self.pitch * np.interp(np.arange(edges[-1]), edges[::3], accents)
        tilt = self.softness / (1 + self.softness)
        samples = articulate(targets, steps, pitch, self.f4, tilt, rng.integers(2**63))
        return Rendition(samples, rows, edges * STEP, word_gestures)

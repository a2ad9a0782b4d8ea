"""The text score: does an utterance say its text? Its T-norms follow Toledano et al.'s for voices.

A frame's fit is its acoustic score minus its best emission over all the model's states.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.norms.phonetic import Level, floored, pooled
from scorenorm.scores import StateScores
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.store.nested import NestedArtifact, NestedWriter

KINDS = "right_text", "wrong_text", "wrong_word"
RIGHT, WRONG_TEXT, WRONG_WORD = range(len(KINDS))

EXTRA_SECONDS = 0.25  # of loud sound beside the text, such as a cough, that cost nothing
EXTRA_COST = 40.0  # per further second, which soon outweighs any fit


class TextFit(NamedTuple):
    """One utterance and text. The rows are as in `StateScores`."""

    states: StateScores  # with the sums of the frames' fits
    extra: Vector  # seconds of speech that the text does not explain


class TextMethod(NamedTuple):
    level: Level
    uses_cohort: bool = False

    def scores(self, fit: TextFit, members: int) -> Vector:
        """Each row's mean over the phones or states, which weigh the same however short."""
        sums, frames = (pooled(values, self.level) for values in fit.states)
        units = sums / frames
        if self.uses_cohort:
            cohort = units[1 : 1 + members]
            units = (units - cohort.mean(axis=0)) / floored(cohort.std(axis=0)[None])
        return units.mean(axis=1) - EXTRA_COST * np.maximum(fit.extra - EXTRA_SECONDS, 0)


TEXT_METHODS = {
    "none_phone": TextMethod("phone"),
    "none_state": TextMethod("state"),
    "tnorm_phone": TextMethod("phone", uses_cohort=True),
    "tnorm_state": TextMethod("state", uses_cohort=True),
}
INDEPENDENT = TEXT_METHODS["none_phone"]  # for the speaker-independent model


def text_methods(members: int) -> list[str]:
    return [name for name, each in TEXT_METHODS.items() if members > 1 or not each.uses_cohort]


@dataclass(frozen=True)
class TextScores:
    """Each array is (kinds, trials). A wrong text that could not be tried has NaN."""

    independent: Matrix  # under the speaker-independent model
    by_method: dict[str, Matrix]  # under the claimed speaker's

    @classmethod
    def of_table(cls, table: Matrix, members: int) -> Self:
        """`table` is (1 + methods, kinds, trials), as `table_of` gives each test's."""
        return cls(table[0], dict(zip(text_methods(members), table[1:], strict=True)))

    def tried(self, trials: Indices) -> Indices:
        """Those of the trials that have wrong texts."""
        return trials[~np.isnan(self.independent[WRONG_TEXT, trials])]

    def save(self, out: ArtifactWriter) -> None:
        out.json("texts/methods", list(self.by_method))
        out.array("texts/scores", [self.independent, *self.by_method.values()])

    @classmethod
    def load(cls, raw: Artifact) -> Self:
        independent, *others = raw.array("texts/scores")
        return cls(independent, dict(zip(raw.json("texts/methods"), others, strict=True)))


def table_of(fit: TextFit, members: int) -> Matrix:
    """(1 + methods, the test's trials). The first row is the speaker-independent model's."""
    rows = [
        TEXT_METHODS[each].scores(fit, members)[1 + members :] for each in text_methods(members)
    ]
    return np.array([np.full_like(rows[0], INDEPENDENT.scores(fit, members)[0]), *rows])


def save_wrong_states(out: ArtifactWriter, test: int, states: Sequence[StateScores]) -> None:
    """The test's voice scores when it is aligned with each of its wrong texts."""
    for kind, own in zip(KINDS[WRONG_TEXT:], states, strict=True):
        own.save(NestedWriter(out, kind), test)


def wrong_states(raw: Artifact, test: int) -> list[StateScores]:
    return [StateScores.load(NestedArtifact(raw, kind), test) for kind in KINDS[WRONG_TEXT:]]

"""The text score: does an utterance say its text? Its T-norms follow Toledano et al.'s for voices.

A frame's fit is its log emission on the text's path minus its best over all the model's states.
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

EXTRA_COST = 30.0  # for each second of extra sound past the allowance, which soon outweighs any fit


class TextFit(NamedTuple):
    """One utterance and text. The rows are as in `StateScores`."""

    states: StateScores  # with the sums of the frames' fits
    extra: Vector  # seconds of speech that the text does not explain


class TextMethod(NamedTuple):
    level: Level
    uses_cohort: bool = False

    def scores(self, fit: TextFit, members: int) -> Vector:
        """Each row's mean over the phones or states, which weigh as the root of their frames."""
        sums, frames = (pooled(values, self.level) for values in fit.states)
        units = sums / frames
        if self.uses_cohort:
            cohort = units[1 : 1 + members]
            units = (units - cohort.mean(axis=0)) / floored(cohort.std(axis=0)[None])
        return np.average(units, axis=1, weights=np.sqrt(frames))


TEXT_METHODS = {
    "none_phone": TextMethod("phone"),
    "none_state": TextMethod("state"),
    "tnorm_phone": TextMethod("phone", uses_cohort=True),
    "tnorm_state": TextMethod("state", uses_cohort=True),
}
INDEPENDENT = TEXT_METHODS["none_phone"]  # for the speaker-independent model


def text_methods(members: int) -> list[str]:
    return [name for name, each in TEXT_METHODS.items() if members > 1 or not each.uses_cohort]


def text_score(fits: Matrix, extra: Matrix, allowance: float) -> Matrix:
    return fits - EXTRA_COST * np.maximum(extra - allowance, 0)


@dataclass(frozen=True)
class TextScores:
    """Each array is (kinds, trials). A wrong text that could not be tried has NaN."""

    independent: Matrix  # the fit and the extra seconds under the speaker-independent model
    independent_extra: Matrix
    extra: Matrix  # under the claimed speaker's, as the rest
    by_method: dict[str, Matrix]

    @classmethod
    def of_table(cls, table: Matrix, methods: Sequence[str]) -> Self:
        """`table` is (3 + methods, kinds, trials), as `table_of` gives each test's."""
        return cls(table[0], table[1], table[2], dict(zip(methods, table[3:], strict=True)))

    def scores(self, method: str, allowance: float) -> Matrix:
        return text_score(self.by_method[method], self.extra, allowance)

    def tried(self, trials: Indices) -> Indices:
        """Those of the trials that have wrong texts."""
        return trials[~np.isnan(self.independent[WRONG_TEXT, trials])]

    def save(self, out: ArtifactWriter) -> None:
        out.json("texts/methods", list(self.by_method))
        shared = self.independent, self.independent_extra, self.extra
        out.array("texts/scores", [*shared, *self.by_method.values()])

    @classmethod
    def load(cls, raw: Artifact) -> Self:
        return cls.of_table(raw.array("texts/scores"), raw.json("texts/methods"))


def table_of(fit: TextFit, members: int) -> Matrix:
    """(3 + methods, the test's trials), in the order of `TextScores`."""
    rows = [fit.extra, *(TEXT_METHODS[each].scores(fit, members) for each in text_methods(members))]
    independent = INDEPENDENT.scores(fit, members)[0], fit.extra[0]
    return np.array(np.broadcast_arrays(*independent, *(row[1 + members :] for row in rows)))


def save_wrong_states(out: ArtifactWriter, test: int, states: Sequence[StateScores]) -> None:
    """The test's voice scores when it is aligned with each of its wrong texts."""
    for kind, own in zip(KINDS[WRONG_TEXT:], states, strict=True):
        own.save(NestedWriter(out, kind), test)


def wrong_states(raw: Artifact, test: int) -> list[StateScores]:
    return [StateScores.load(NestedArtifact(raw, kind), test) for kind in KINDS[WRONG_TEXT:]]

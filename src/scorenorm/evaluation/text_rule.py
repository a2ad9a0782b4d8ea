"""Which text score a login uses, and from where on a text counts as said."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.calibration.threshold import Threshold
from scorenorm.errors import ScorenormError
from scorenorm.metrics.roc import Roc
from scorenorm.norms.texts import RIGHT, WRONG_TEXT, WRONG_WORD, TextScores
from scorenorm.store.fitted import Fitted

# Seconds of sound beside the text, such as a cough, that cost nothing. More would hide a word.
ALLOWANCE = 0.15, 0.35
LEAST_AT_ENROLMENT = 0.5


@dataclass(frozen=True, eq=False)
class TextRule(Fitted):
    method: str
    allowance: float
    threshold: float
    # For the speaker-independent model's fit and extra seconds: a newcomer has no model yet.
    enrolment_threshold: float
    enrolment_allowance: float

    @classmethod
    def fit(cls, texts: TextScores, targets: Indices, rate: float) -> Self:
        """From the target trials: the method with the lowest EER, and thresholds for `rate`.

        A tie goes to the lower EER for one wrong word. Where right texts lie clear above the
        wrong ones, the threshold rises to the middle of the gap. The allowance is what 99 % of
        right texts need.
        """
        tried = texts.tried(targets)
        if not len(tried):
            raise ScorenormError(
                "no wrong text could be tried, so the text has no threshold. Use a corpus with "
                "several different words."
            )

        allowance = float(np.quantile(texts.extra[RIGHT, tried], 0.99).clip(*ALLOWANCE))
        scores = {method: texts.scores(method, allowance)[:, tried] for method in texts.by_method}

        def eers(method: str) -> list[float]:
            own = scores[method]
            return [Roc(own[RIGHT], own[kind]).eer() for kind in (WRONG_TEXT, WRONG_WORD)]

        method = min(scores, key=eers)
        at_enrolment = float(np.quantile(texts.independent_extra[RIGHT, tried], 0.995))
        return cls(
            method,
            allowance,
            threshold=max(_levels(scores[method], rate)),
            enrolment_threshold=_enrolment_level(texts.independent[:, tried], rate),
            enrolment_allowance=max(at_enrolment, LEAST_AT_ENROLMENT),
        )

    def scores(self, texts: TextScores) -> Matrix:
        return texts.scores(self.method, self.allowance)


def _levels(scores: Matrix, rate: float) -> tuple[float, float]:
    """What wrong texts pass at the rate, and halfway from there to what right ones fail at it."""
    wrong = Threshold.fit(scores[WRONG_TEXT], rate).value
    return wrong, float(wrong + np.quantile(scores[RIGHT], rate, method="weibull")) / 2


def _enrolment_level(scores: Matrix, rate: float) -> float:
    """Lenient, since every sample has to pass; but nine wrong texts in ten still fail."""
    lenient = max(np.quantile(scores[RIGHT], 0.002), np.quantile(scores[WRONG_TEXT], 0.9))
    return float(min(lenient, _levels(scores, rate)[1]))

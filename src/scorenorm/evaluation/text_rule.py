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


@dataclass(frozen=True, eq=False)
class TextRule(Fitted):
    method: str
    threshold: float
    # For the speaker-independent model's score, since a speaker who enrols has no model yet.
    enrolment_threshold: float

    @classmethod
    def fit(cls, texts: TextScores, targets: Indices, rate: float) -> Self:
        """From the target trials: the method with the lowest EER, and thresholds for `rate`.

        A tie goes to the lower EER for one wrong word. Where right texts lie clear above the
        wrong ones, the threshold rises to the middle of the gap.
        """
        tried = texts.tried(targets)
        if not len(tried):
            raise ScorenormError(
                "no wrong text could be tried, so the text has no threshold. Use a corpus with "
                "several different words."
            )

        def eers(method: str) -> list[float]:
            scores = texts.by_method[method][:, tried]
            return [Roc(scores[RIGHT], scores[kind]).eer() for kind in (WRONG_TEXT, WRONG_WORD)]

        method = min(texts.by_method, key=eers)
        wrong, middle = _levels(texts.by_method[method][:, tried], rate)
        return cls(method, max(wrong, middle), _levels(texts.independent[:, tried], rate)[1])


def _levels(scores: Matrix, rate: float) -> tuple[float, float]:
    """What wrong texts pass at the rate, and halfway from there to what right ones fail at it."""
    wrong = Threshold.fit(scores[WRONG_TEXT], rate).value
    return wrong, float(wrong + np.quantile(scores[RIGHT], rate, method="weibull")) / 2

"""Context-independent phone models: three states each, left to right, with diagonal mixtures."""

from dataclasses import dataclass

import numpy as np

from scorenorm.arrays import Matrix, Vector
from scorenorm.corpora.lexicon import PHONES, SILENCE, STATES_PER_PHONE
from scorenorm.store.fitted import Fitted

FIRST_STATE = {phone: STATES_PER_PHONE * at for at, phone in enumerate((*PHONES, SILENCE))}
SPEECH_STATES = FIRST_STATE[SILENCE]  # silence comes last
STATES = SPEECH_STATES + STATES_PER_PHONE


@dataclass(frozen=True, eq=False)
class PhoneModels(Fitted):
    weights: Matrix  # (states, gaussians)
    means: Matrix  # (states, gaussians, dimensions)
    variances: Matrix  # as means
    stay: Vector  # (states,) the probability of the self-loop

    @property
    def log_scales(self) -> Matrix:
        """The log of each weighted Gaussian's density at its own mean."""
        return np.log(self.weights) - 0.5 * np.log(2 * np.pi * self.variances).sum(axis=2)

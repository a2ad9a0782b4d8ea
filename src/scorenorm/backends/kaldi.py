"""A PLDA back end from the files that a Kaldi recipe trained."""

from pathlib import Path

import numpy as np

from scorenorm.backends.plda import Plda
from scorenorm.errors import ScorenormError
from scorenorm.formats.kaldi_models import read_matrix, read_plda
from scorenorm.formats.vectors import read_mean


def read_kaldi_backend(folder: Path) -> Plda:
    mean, lda = read_mean(folder / "mean.vec"), read_matrix(folder / "transform.mat")
    centre, basis, psi = read_plda(folder / "plda")
    if lda.shape[1] == len(mean):
        lda = np.column_stack([lda, np.zeros(len(lda))])
    if lda.shape != (len(psi), len(mean) + 1):
        raise ScorenormError(
            f"{folder}: transform.mat does not lead from the {len(mean):,} dimensions of mean.vec "
            f"to the {len(psi):,} of plda. Take all three files from one run of the recipe."
        )
    return Plda(mean, lda.astype(np.float32), centre, basis, psi)

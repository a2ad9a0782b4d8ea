"""A PLDA back end from the files that a Kaldi recipe trained."""

from pathlib import Path

import numpy as np

from scorenorm.backends.plda import Plda
from scorenorm.errors import ScorenormError
from scorenorm.formats.kaldi_folders import kaldi_files
from scorenorm.formats.kaldi_models import read_matrix, read_plda
from scorenorm.formats.vectors import read_mean


def read_kaldi_backend(folder: str | Path, *, adapted: bool = True) -> Plda:
    """The arguments are those of `kaldi_files`."""
    plda_file, lda_file, mean_file = kaldi_files(folder, adapted=adapted)
    mean, lda = read_mean(mean_file), read_matrix(lda_file)
    centre, basis, psi = read_plda(plda_file)
    if lda.shape[1] == len(mean):
        lda = np.column_stack([lda, np.zeros(len(lda))])
    if lda.shape != (len(psi), len(mean) + 1):
        raise ScorenormError(
            f"{folder}: transform.mat does not lead from the {len(mean):,} dimensions of mean.vec "
            f"to the {len(psi):,} of plda. Take all three files from one run of the recipe."
        )
    return Plda(mean, lda.astype(np.float32), centre, basis, psi)

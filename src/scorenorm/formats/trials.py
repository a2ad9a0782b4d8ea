"""Trial lists: VoxCeleb's, Kaldi's, NIST's and home-made ones."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Mask
from scorenorm.errors import ScorenormError
from scorenorm.formats.columns import LABEL_ADVICE
from scorenorm.formats.pairs import PairFile, require_consistent_labels


class TrialList(NamedTuple):
    """`model`, `test` and `target` have one element per line, including repeated trials."""

    model_ids: list[str]
    test_ids: list[str]
    model: Indices
    test: Indices
    target: Mask | None


def read_trials(
    path: str | Path,
    *,
    columns: str | None = None,
    need_labels: bool = True,
    option: str = "columns",
) -> TrialList:
    """`columns` gives the roles, as in "label,model,test". `option` is its name in messages."""
    file = PairFile(path, columns=columns, scored=False, option=option)
    arrays = file.read_all()
    model, test = (arrays[role].astype(np.int32, copy=False) for role in ("model", "test"))
    target = None
    if "label" in arrays:
        target = arrays["label"] == 1
        require_consistent_labels(file, model, test, target.view(np.int8))
    elif need_labels:
        raise ScorenormError(
            f"{file.name}: no column says which trials are targets. Give the key, or name the "
            f"label column with the `{option}` option. {LABEL_ADVICE}"
        )
    return TrialList(list(file.models), list(file.tests), model, test, target)

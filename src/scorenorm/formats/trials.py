"""Trial lists: VoxCeleb's, Kaldi's, NIST's and home-made ones."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Mask
from scorenorm.errors import ScorenormError
from scorenorm.formats.columns import Match
from scorenorm.formats.pairs import Column, PairFile, SpeakerColumns, require_consistent_labels


class TrialList(NamedTuple):
    """`model`, `test` and `target` have one element per line, including repeated trials."""

    model_ids: list[str]
    test_ids: list[str]
    model: Indices
    test: Indices
    target: Mask | None
    speakers: SpeakerColumns | None = None  # if the labels come from two columns of speakers
    spoof_rows: Sequence[int] = ()  # the file's trials that were left out, counted from 0
    header: Sequence[str] = ()
    details: Mapping[str, Column] = MappingProxyType({})  # further columns that were asked for
    has_sides: bool = False  # NIST's column `side`


def read_trials(
    path: str | Path,
    *,
    columns: str | None = None,
    need_labels: bool = True,
    remedy: str = "Give the key",
    option: str = "columns",
    match: Match | None = None,
    details: Sequence[str] = (),
) -> TrialList:
    """`columns` gives the roles, as in "label,model,test". `option` is its name in messages."""
    file = PairFile(
        path, columns=columns, scored=False, option=option, match=match, details=details
    )
    arrays = file.read_all()
    model, test = (arrays[role].astype(np.int32, copy=False) for role in ("model", "test"))
    target = None
    if "label" in arrays:
        target = arrays["label"] == 1
        require_consistent_labels(file, model, test, target.view(np.int8))
    elif need_labels:
        raise ScorenormError(file.no_labels(remedy))
    ids = list(file.models), list(file.tests)
    further = {h: Column(list(cells), arrays[f"detail {h}"]) for h, cells in file.details.items()}
    listed = TrialList(*ids, model, test, target, file.speakers, file.spoof_rows)
    header, has_sides = file.reading.header, "side" in file.reading.roles
    return listed._replace(header=header, details=further, has_sides=has_sides)

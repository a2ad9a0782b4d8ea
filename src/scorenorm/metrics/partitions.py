"""Splits a score file's trials by columns of its key, or of the speakers table."""

from collections.abc import Sequence

import numpy as np

from scorenorm.arrays import Indices
from scorenorm.errors import ScorenormError, a_few, likely_meant
from scorenorm.formats.header import plain
from scorenorm.formats.pairs import Column
from scorenorm.metrics.score_file import LabelledScores
from scorenorm.scores import TARGET


def partition_of(labelled: LabelledScores, names: Sequence[str]) -> tuple[Indices, str]:
    """Each trial's partition, numbered from 0, and a note on those without non-targets."""
    columns = [_column(labelled, name) for name in names]
    partition, firsts = np.zeros(len(labelled.label), np.int64), np.zeros(1, np.int64)
    for values, codes in columns:
        keys = partition * len(values) + codes
        _, firsts, partition = np.unique(keys, return_index=True, return_inverse=True)

    def without(chosen: Indices) -> list[str]:
        rows = firsts[np.bincount(partition[chosen], minlength=len(firsts)) == 0]
        named = list(zip(names, columns, strict=True))
        return [" ".join(f"{n}={c.values[c.codes[row]]}" for n, c in named) for row in rows]

    if empty := without(np.flatnonzero(labelled.label == TARGET)):
        raise ScorenormError(
            f"--partition: {len(empty):,} of the {len(firsts):,} partitions have no target trial, "
            f"and so no miss rate: {a_few(empty)}. Name fewer columns, or take those trials out "
            "of the key."
        )
    empty = without(np.flatnonzero(labelled.label != TARGET))
    note = f"Only misses count in {a_few(empty)}, for lack of non-target trials."
    return partition, note if empty else ""


def _column(labelled: LabelledScores, name: str) -> Column:
    """The key's or else, from the speakers table, the test's; `model:gender` is the model's."""
    trials = labelled.trials
    if name in trials.details:
        return trials.details[name]
    known = list(trials.header)
    sides = zip(("model:", ""), labelled.sides or (), (trials.model, trials.test), strict=False)
    for prefix, side, rows in sides:
        columns = {"gender": side.genders, "condition": side.conditions} | side.columns
        for heading, cells in columns.items():
            known += [prefix + heading] * any(cells)
            if plain(prefix + heading) != plain(name) or not any(cells):
                continue
            if blank := [each for each, cell in zip(side.ids, cells, strict=True) if not cell]:
                raise ScorenormError(
                    f"--partition: the speakers table gives no {heading!r} for {a_few(blank)}. "
                    "Fill it in."
                )
            values, codes = np.unique(cells, return_inverse=True)
            return Column(values.tolist(), codes[rows])
    hint = likely_meant(name, known) if known else "Give one of them, with a header."
    raise ScorenormError(f"--partition: neither --key nor --speakers has a column {name!r}. {hint}")

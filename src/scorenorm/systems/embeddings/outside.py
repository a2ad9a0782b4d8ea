"""Vectors from outside the evaluation, and whether they suit it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.backends.base import to_unit_length
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.embeddings.groups import VectorSet

SAMPLE = 400
FEWEST, ENOUGH = 20, 100  # vectors, to say anything of a set, and to show that it has a shape
CHANCE = 0.455  # the median squared cosine of unrelated directions, times the dimensions
UNRELATED, SHAPED = 1.2, 2.0  # multiples of chance


@dataclass(frozen=True)
class Outside:
    """What the checks need of a cohort, or of the vectors that a back end learnt from."""

    role: str  # starts a sentence, as "A cohort"
    name: str
    ids: list[str]  # one per fingerprint
    other_names: list[str]
    speakers: list[str]  # or the ids that may be speakers
    fingerprints: Indices
    sample: Matrix

    @classmethod
    def of(cls, role: str, vectors: VectorSet, names: list[str], speakers: list[str]) -> Self:
        sample = spread_sample(vectors.values, np.arange(len(vectors.ids)))
        return cls(role, vectors.name, vectors.ids, names, speakers, vectors.fingerprints, sample)

    def save(self, out: ArtifactWriter, name: str) -> None:
        out.json(name, [self.role, self.name, self.ids, self.other_names, self.speakers])
        out.array(f"{name}/fingerprints", self.fingerprints)
        out.array(f"{name}/sample", self.sample)

    @classmethod
    def load(cls, artifact: Artifact, name: str) -> Self:
        arrays = (artifact.array(f"{name}/{key}") for key in ("fingerprints", "sample"))
        return cls(*artifact.json(name), *arrays)


def spread_sample(values: Matrix, rows: Indices) -> Matrix:
    return values[rows[np.linspace(0, len(rows) - 1, min(len(rows), SAMPLE)).astype(np.intp)]]


def look_foreign(first: Matrix, second: Matrix) -> bool:
    """Whether two samples of vectors seem to come from different extractors.

    An extractor's vectors vary mostly in a few directions, whatever the speakers and channels.
    So, about their own means, any two of its sets are more nearly parallel than chance.
    """
    if min(len(first), len(second)) < FEWEST:
        return False
    units = (to_unit_length(sample.astype(np.float64)) for sample in (first, second))
    sets = [np.nan_to_num(to_unit_length(unit - unit.mean(axis=0))) for unit in units]

    def alignment(cosines: Matrix) -> float:
        return float(np.median(cosines**2)) * first.shape[1] / CHANCE

    return alignment(sets[0] @ sets[1].T) < UNRELATED and any(
        len(each) >= ENOUGH and alignment(each @ each.T) > SHAPED for each in sets
    )

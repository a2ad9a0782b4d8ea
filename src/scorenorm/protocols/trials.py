"""An experiment's models and tests, and the trials that pair them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from scorenorm.arrays import Indices, Mask
from scorenorm.protocols.segments import Segment
from scorenorm.store.artifact import Artifact, ArtifactWriter


@dataclass(frozen=True)
class Side:
    """The models or the tests. Lists run in parallel; blank or 0 stands for unknown."""

    ids: list[str]
    speakers: list[str]
    genders: list[str]
    conditions: list[str]
    seconds: list[float]
    # The utterances of each model or test that is not simply the utterance of the same id.
    utterances: dict[str, list[str]] = field(default_factory=dict)
    # Other metadata as text, by the heading of its column in the manifest or speakers table.
    columns: dict[str, list[str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    @classmethod
    def of(cls, segments: Sequence[Segment]) -> "Side":
        behind = {s.id: [piece.utterance.id for piece in s.pieces] for s in segments}
        headings = [name for s in segments[:1] for name, _ in s.pieces[0].utterance.columns]
        return cls(
            ids=[segment.id for segment in segments],
            speakers=[segment.speaker for segment in segments],
            genders=[segment.gender for segment in segments],
            conditions=[segment.condition for segment in segments],
            seconds=[segment.seconds for segment in segments],
            utterances={name: ids for name, ids in behind.items() if ids != [name]},
            columns={name: [segment.column(name) for segment in segments] for name in headings},
        )


@dataclass(frozen=True)
class Trials:
    """`model`, `test` and `target` run in parallel, and the first two index the sides.

    In an open set every model is scored on every test, so only the target pairs are listed.
    `speakers` is never blank: without labels it holds groups joined by target trials.
    """

    models: Side
    tests: Side
    model: Indices
    test: Indices
    target: Mask
    open_set: bool = False

    def save(self, out: ArtifactWriter) -> None:
        out.json("models", vars(self.models))
        out.json("tests", vars(self.tests))
        out.json("open_set", self.open_set)
        out.array("model", self.model.astype(np.int32))
        out.array("test", self.test.astype(np.int32))
        out.array("target", self.target)

    @classmethod
    def load(cls, artifact: Artifact) -> "Trials":
        return cls(
            models=Side(**artifact.json("models")),
            tests=Side(**artifact.json("tests")),
            model=artifact.array("model"),
            test=artifact.array("test"),
            target=artifact.array("target"),
            open_set=artifact.json("open_set"),
        )

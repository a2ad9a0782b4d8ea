"""A system as one object: its models, and the raw scores of any calls."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.audio.recording import Audio
from scorenorm.errors import ScorenormError
from scorenorm.norms.needs import Need
from scorenorm.scores import Pairs, RawScores
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.voices.listener import Listener

SystemInput: TypeAlias = ArrayLike | Audio  # a vector, or audio


class Call(NamedTuple):
    """A sample that is checked and ready to score."""

    values: Matrix  # one transformed vector, or frames
    seconds: float = 0.0  # 0 where unknown
    condition: str = ""
    vector: Vector | None = None  # before the back end
    statics: Matrix | None = None  # cepstra and energy, before any mean or silence is removed
    path: str = ""  # of its file, if it has one
    text: str = ""  # what it should say, in a prompted bundle


class Members(NamedTuple):
    """A cohort, as far as some models show it."""

    likeness: Matrix  # (members, models)
    speakers: Indices
    conditions: Indices  # equal for members of one condition


class Scorer(ABC):
    """Never changes once it is made, so that threads can share it.

    It keeps a sample of the benchmark's tests, to score again when the watchlist changes. `needs`
    is what the bundle's methods need, and it holds and computes nothing else.
    """

    hears_audio: ClassVar[bool]
    keeps_frames: ClassVar[bool] = False  # so its sample grows with the tests' duration
    needs: Collection[Need]

    @classmethod
    @abstractmethod
    def of_run(
        cls,
        parts: dict[str, Any],
        settings: dict[str, Any],
        needs: Collection[Need],
        tests: Indices,
    ) -> "Scorer":
        """From the artifacts that the system's plan kept, with `protocol` and `raw` among them.

        `settings` are the system's and the `seed`. `tests` are the protocol's tests to keep.
        """

    @classmethod
    @abstractmethod
    def load(cls, artifact: Artifact, needs: Collection[Need]) -> "Scorer": ...

    @abstractmethod
    def save(self, out: ArtifactWriter) -> None: ...

    @abstractmethod
    def read(self, sample: SystemInput) -> Call:
        """Raise a ScorenormError if the sample cannot be scored."""

    @abstractmethod
    def with_models(self, enrolments: Sequence[Sequence[Call]]) -> Self:
        """A copy with one more model for each enrolment, after those that it has."""

    @abstractmethod
    def keeping(self, models: Mask, tests: Mask) -> Self:
        """A copy with only these models, and these tests of its sample."""

    @abstractmethod
    def score(self, calls: Sequence[Call], pairs: Pairs | None) -> RawScores:
        """The unlabelled raw scores of the pairs; without any, the watchlist and no decisions."""

    @abstractmethod
    def find(self, call: Call) -> list[int]:
        """The tests of its sample that are this very call."""

    @abstractmethod
    def sample_calls(self, tests: Indices) -> list[Call]:
        """Some tests of its sample, as if they had just been read."""

    @abstractmethod
    def score_sample(self, tests: Indices, pairs: Pairs | None = None) -> RawScores:
        """What `score` gives these tests of its sample."""

    # A scorer that keeps no sample needs none of what follows.

    @classmethod
    def tests_of_run(cls, parts: dict[str, Any], tests: Indices) -> list[Call]:
        """Some tests of another run of the same system, such as a stressed one."""
        raise NotImplementedError

    @classmethod
    def members_of_run(cls, parts: dict[str, Any]) -> tuple[list[Call], Indices]:
        """The run's cohort as calls, with their speakers, if a member is like a call."""
        return [], np.empty(0, int)

    def with_tests(self, calls: Sequence[Call]) -> Self:
        """A copy whose sample has these too, after its own."""
        raise ScorenormError("this kind of bundle keeps no sample of calls.")

    def likeness(self, models: Indices, tests: Indices) -> Matrix:
        """Raw scores on its sample, on a scale that all tests share: (tests, models)."""
        raise NotImplementedError

    def likeness_among(self, calls: Sequence[Call]) -> Matrix | None:
        """The same between calls, unless that would take training a model on each."""
        return None

    def members_for(self, models: Indices) -> Members:
        """The members that `keeping_members` chooses among."""
        return Members(np.empty((0, len(models))), np.empty(0, int), np.empty(0, int))

    def keeping_members(self, members: Indices) -> Self:
        """A copy whose cohort is these members. One may be listed twice."""
        raise NotImplementedError

    def with_members(self, calls: Sequence[Call], speakers: Indices) -> Self:
        """A copy whose cohort has these too; or itself, if it has none or cannot add to it."""
        return self

    def model_call(self, model: int) -> Call | None:
        """A call that can stand in for the model's samples."""
        return None

    def listener(self) -> Listener | None:
        """None if it cannot tell the voices in a recording apart."""
        return None

    def hearing_all(self) -> Self:
        """A copy that reads audio without its speech detector."""
        return self

"""A system as one object: its models, and the raw scores of any calls."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

from numpy.typing import ArrayLike

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.audio.recording import Audio
from scorenorm.norms.needs import Need
from scorenorm.scores import Pairs, RawScores
from scorenorm.store.artifact import Artifact, ArtifactWriter

Sample: TypeAlias = ArrayLike | Audio  # a vector, or audio


class Call(NamedTuple):
    """A sample that is checked and ready to score."""

    values: Matrix  # one transformed vector, or frames
    seconds: float = 0.0  # 0 where unknown
    condition: str = ""
    vector: Vector | None = None  # before the back end
    statics: Matrix | None = None  # cepstra and energy, before any mean or silence is removed
    path: str = ""  # of its file, if it has one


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
    def read(self, sample: Sample) -> Call:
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
    def score_sample(self, tests: slice) -> RawScores:
        """What `score` gives these tests of its sample, without pairs."""

"""Raw scores: the interface between every system and every normalisation."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.protocols.trials import Trials
from scorenorm.store.artifact import Artifact, ArtifactWriter

Rows = slice | Indices
TARGET, NONTARGET, MISIDENTIFIED = 1, 0, -1
UNSCORED = -2  # a non-target without speech, which counts in no figure
LABEL_NAMES = {
    TARGET: "target",
    NONTARGET: "nontarget",
    MISIDENTIFIED: "misidentified",
    UNSCORED: "unscored",
}


class Pairs(NamedTuple):
    """Parallel indices of models and tests."""

    model: Indices
    test: Indices


@dataclass(frozen=True)
class Decisions:
    """Parallel arrays: the trials in their order, or in an open set each test's winner."""

    model: Indices
    test: Indices
    label: Indices
    score: Vector  # raw

    @classmethod
    def of_pairs(cls, pairs: Pairs | None, scores: ArrayLike = ()) -> "Decisions":
        """Without labels. Without `pairs` there are none yet, and the task chooses the winners."""
        model, test = pairs or [np.empty(0, np.intp)] * 2
        return cls(model, test, np.zeros(len(test), np.int8), np.asarray(scores, np.float64))

    @classmethod
    def within(cls, watchlist: Matrix, pairs: Pairs | None) -> "Decisions":
        """The same, with the scores taken from a (tests, models) table."""
        return cls.of_pairs(pairs, watchlist[pairs.test, pairs.model] if pairs else ())

    @classmethod
    def of_trials(cls, trials: Trials, scores: Vector) -> "Decisions":
        return cls(trials.model, trials.test, trials.target.astype(np.int8), scores)

    @classmethod
    def of_winners(cls, trials: Trials, watchlist: Matrix) -> "Decisions":
        """Stage one of open-set identification. `watchlist` is (tests, models)."""
        return cls.of_best(watchlist, trials.model, trials.test)

    @classmethod
    def of_best(
        cls,
        watchlist: Matrix,
        true_model: Indices,
        true_test: Indices,
        winners: Indices | None = None,
    ) -> "Decisions":
        """The same from the target pairs alone. `winners` default to each test's best model."""
        tests = np.arange(len(watchlist), dtype=np.int32)
        winners = (watchlist.argmax(axis=1) if winners is None else winners).astype(np.int32)
        label = np.full(len(tests), NONTARGET, dtype=np.int8)
        label[true_test] = MISIDENTIFIED
        label[true_test[winners[true_test] == true_model]] = TARGET
        return cls(winners, tests, label, watchlist[tests, winners])

    def save(self, out: ArtifactWriter) -> None:
        out.array("model", self.model)
        out.array("test", self.test)
        out.array("label", self.label)
        out.array("score", self.score.astype(np.float64))

    @classmethod
    def load(cls, raw: Artifact) -> "Decisions":
        return cls(*(raw.array(name) for name in ("model", "test", "label", "score")))


class Cohort(ABC):
    """Scores against the set-aside cohort, one block of rows at a time.

    Every block is a new array of shape (rows, members), which the caller may overwrite.
    """

    size: int
    model_count: int
    test_count: int
    speakers: Indices  # (members,) equal for members of one speaker
    has_member_scores = True  # of the members against one another

    @abstractmethod
    def of_models(self, rows: Rows) -> Matrix:
        """E: the models' scores on the members' speech."""

    @abstractmethod
    def of_tests(self, rows: Rows) -> Matrix:
        """X: the members' models' scores on the tests."""

    @abstractmethod
    def of_member_models(self, rows: Rows) -> Matrix:
        """As `of_models`, with members as the models."""

    @abstractmethod
    def of_member_tests(self, rows: Rows) -> Matrix:
        """As `of_tests`, with members as the tests."""

    def member_keys(self) -> Vector:
        """A number for each member that does not depend on the members' order."""
        return self.of_member_models(slice(None)).sum(axis=1)


class StoredCohort(Cohort):
    """A cohort whose scores were computed before. `members` is (member models, member tests)."""

    def __init__(
        self, models: Matrix, tests: Matrix, members: Matrix | None, speakers: Indices
    ) -> None:
        self._models, self._tests, self._members = models, tests, members
        self.size, self.model_count, self.test_count = len(speakers), len(models), len(tests)
        self.speakers, self.has_member_scores = speakers, members is not None

    def of_models(self, rows: Rows) -> Matrix:
        return np.array(self._models[rows])

    def of_tests(self, rows: Rows) -> Matrix:
        return np.array(self._tests[rows])

    def of_member_models(self, rows: Rows) -> Matrix:
        assert self._members is not None, "the config check refuses methods that need these"
        return np.array(self._members[rows])

    def of_member_tests(self, rows: Rows) -> Matrix:
        assert self._members is not None, "the config check refuses methods that need these"
        return np.array(self._members.T[rows], order="C")

    def save(self, out: ArtifactWriter) -> None:
        out.array("cohort/models", self._models)
        out.array("cohort/tests", self._tests)
        out.array("cohort/speakers", self.speakers)
        if self._members is not None:
            out.array("cohort/members", self._members)

    @classmethod
    def load(cls, raw: Artifact) -> "StoredCohort":
        members = raw.array("cohort/members") if "cohort/members" in raw else None
        models, tests = raw.array("cohort/models"), raw.array("cohort/tests")
        return cls(models, tests, members, raw.array("cohort/speakers"))


@dataclass(frozen=True)
class Conditions:
    """Operating conditions as indices into `names`; -1 where unknown."""

    names: list[str]
    of_members: Indices
    of_tests: Indices

    @classmethod
    def of_labels(
        cls, members: list[str], tests: list[str], names: list[str] | None = None
    ) -> "Conditions":
        """From each member's and test's label. `names` defaults to all labels but the blank."""
        names = sorted({*members, *tests} - {""}) if names is None else names
        index = {name: place for place, name in enumerate(names)}
        sides = (np.array([index.get(label, -1) for label in side]) for side in (members, tests))
        return cls(names, *sides)


class StateScores(NamedTuple):
    """One utterance under several HMMs, each on its own Viterbi alignment.

    Both arrays are (models, states + 1). Row 0 is the speaker-independent model; then come the
    cohort in its order, and the test's trials in theirs. The columns are the sentence's speech
    states in order, and last all its silence.
    """

    sums: Matrix
    frames: Matrix

    @classmethod
    def of(cls, sums: Matrix, frames: Matrix, speech: Mask) -> "StateScores":
        """From (models, positions) arrays, in which each pause still has its own positions."""
        return cls(
            *(np.column_stack([v[:, speech], v[:, ~speech].sum(axis=1)]) for v in (sums, frames))
        )

    def save(self, out: ArtifactWriter, test: int) -> None:
        out.array(f"states/{test}", np.array(self, dtype=np.float32))

    @classmethod
    def load(cls, artifact: Artifact, test: int) -> "StateScores":
        return cls(*artifact.array(f"states/{test}").astype(np.float64))


@dataclass(frozen=True)
class States:
    """A prompted system's scores by HMM state, one test at a time."""

    of_test: Callable[[int], StateScores]
    members: int  # cohort models
    phones: list[str]  # of each test's text, separated by spaces


def trials_by_test(tests: Indices) -> Iterator[tuple[int, Indices]]:
    """Each test, with the positions of its trials in rising order."""
    order = np.argsort(tests, kind="stable")
    distinct, starts = np.unique(tests[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=True)


@dataclass(frozen=True)
class RawScores:
    """A system's scores on one protocol, as a method or plug-in receives them.

    What the system cannot offer is None. docs/plugins.md has every field's shape.
    """

    decisions: Decisions
    watchlist: Matrix | None = None  # (tests, models), open set only
    closeness: Matrix | None = None  # (models, models), larger is closer; open set only
    world: Vector | None = None  # (tests,)
    cohort: Cohort | None = None  # where there is a world, its score is already subtracted
    conditions: Conditions | None = None
    states: States | None = None

    @property
    def relative_scores(self) -> Vector:
        """The decisions' scores on the scale of the cohort's: minus the world's, if any."""
        if self.world is None:
            return self.decisions.score
        return self.decisions.score - self.world[self.decisions.test]

    def save(self, out: ArtifactWriter) -> None:
        """Store all but a cohort that is computed on demand, which its system stores."""
        self.decisions.save(out)
        for name in ("watchlist", "closeness", "world"):
            if (values := getattr(self, name)) is not None:
                out.array(name, values)
        if isinstance(self.cohort, StoredCohort):
            self.cohort.save(out)
        if self.conditions is not None:
            out.json("conditions/names", self.conditions.names)
            out.array("conditions/members", self.conditions.of_members)
            out.array("conditions/tests", self.conditions.of_tests)
        if self.states is not None:
            out.json("cohort_size", self.states.members)
            out.json("phones", self.states.phones)
            for test in np.unique(self.decisions.test).tolist():
                self.states.of_test(test).save(out, test)

    @classmethod
    def load(cls, raw: Artifact, *, with_watchlist: bool = True) -> "RawScores":
        """An open set's two tables are most of the file, so a caller may leave them out."""
        watchlist, closeness = (
            raw.array(name) if with_watchlist and name in raw else None
            for name in ("watchlist", "closeness")
        )
        world = raw.array("world") if "world" in raw else None
        cohort = StoredCohort.load(raw) if "cohort/speakers" in raw else None
        conditions = states = None
        if "conditions/names" in raw:
            members, tests = raw.array("conditions/members"), raw.array("conditions/tests")
            conditions = Conditions(raw.json("conditions/names"), members, tests)
        if "phones" in raw:
            of_test = partial(StateScores.load, raw)
            states = States(of_test, raw.json("cohort_size"), raw.json("phones"))
        return cls(Decisions.load(raw), watchlist, closeness, world, cohort, conditions, states)

"""The normalisations as plain functions on arrays.

`model_cohort` (E) holds each trial's model's scores on the cohort's speech, and `test_cohort` (X)
the cohort models' scores on its test. A single row stands for all trials. z(s; S) is
(s - mean S) / std S, and top(S) the `size` members that score highest in S.

Each call fits the workflow's own method to the rows that it is given, and applies it.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from scorenorm.arrays import Matrix, Vector
from scorenorm.errors import ScorenormError
from scorenorm.norms.families import adaptive, plain, whole
from scorenorm.norms.method import Normaliser
from scorenorm.scores import Conditions, Decisions, Pairs, RawScores, StoredCohort


def znorm(scores: ArrayLike, model_cohort: ArrayLike) -> Vector:
    """Z-norm, z(s; E): standardise by the model's scores on impostors' speech.

    `scores` is (trials,) and `model_cohort` (trials, members).
    Returns (trials,), in standard deviations.
    Matějka et al. (2017), "Analysis of Score Normalization in Multilingual Speaker
    Recognition", Interspeech.

    >>> znorm([4.0], [[0.0, 2.0]])
    array([3.])
    """
    return _run(whole.ZNorm(), _raw(scores, model_cohort))


def tnorm(scores: ArrayLike, test_cohort: ArrayLike) -> Vector:
    """T-norm, z(s; X): standardise by impostor models' scores on the test.

    `scores` is (trials,) and `test_cohort` (trials, members): in an open set, every enrolled
    model's score, the winner's included. Returns (trials,), in standard deviations.
    Auckenthaler, Carey and Lloyd-Thomas (2000), "Score Normalization for Text-Independent
    Speaker Verification Systems", Digital Signal Processing 10.

    >>> tnorm([4.0], [[1.0, 5.0]])
    array([0.5])
    """
    return _run(whole.TNorm(), _raw(scores, test_cohort))


def snorm(scores: ArrayLike, model_cohort: ArrayLike, test_cohort: ArrayLike) -> Vector:
    """S-norm: the mean of z(s; E) and z(s; X).

    `scores` is (trials,), and both cohorts (trials, members).
    Returns (trials,), in standard deviations.
    Matějka et al. (2017), "Analysis of Score Normalization in Multilingual Speaker
    Recognition", Interspeech.

    >>> snorm([4.0], [[0.0, 2.0]], [[1.0, 5.0]])
    array([1.75])
    """
    return _run(whole.SNorm(), _raw(scores, model_cohort, test_cohort))


def ztnorm(
    scores: ArrayLike,
    model_cohort: ArrayLike,
    test_cohort: ArrayLike,
    cohort_cohort: ArrayLike,
    *,
    speakers: ArrayLike | None = None,
) -> Vector:
    """ZT-norm, z(z(s; E); X'), where X' is X with each member Z-normalised on the other speakers.

    Shapes are those of `snorm`, and `cohort_cohort` is (members as models, members as tests).
    `speakers` (members,) labels the members; without it, each is a speaker of their own.
    Returns (trials,), in standard deviations.
    Matějka et al. (2017), "Analysis of Score Normalization in Multilingual Speaker
    Recognition", Interspeech.

    >>> ztnorm([4.0], [[0, 1, 2]], [[0, 3, 3]], [[9, -1, 1], [-1, 9, 1], [-1, 1, 9]]).round(2)
    array([1.18])
    """
    return _run(
        whole.ZtNorm(),
        _raw(scores, model_cohort, test_cohort, among=cohort_cohort, speakers=speakers),
    )


def tznorm(
    scores: ArrayLike,
    model_cohort: ArrayLike,
    test_cohort: ArrayLike,
    cohort_cohort: ArrayLike,
    *,
    speakers: ArrayLike | None = None,
) -> Vector:
    """TZ-norm, z(z(s; X); E'): the mirror image of `ztnorm`, with its shapes and units.

    Matějka et al. (2017), "Analysis of Score Normalization in Multilingual Speaker
    Recognition", Interspeech.

    >>> tznorm([4.0], [[0, 3, 3]], [[0, 1, 2]], [[9, -1, -1], [-1, 9, 1], [1, 1, 9]]).round(2)
    array([1.18])
    """
    return _run(
        whole.TzNorm(),
        _raw(scores, model_cohort, test_cohort, among=cohort_cohort, speakers=speakers),
    )


def asnorm1(
    scores: ArrayLike, model_cohort: ArrayLike, test_cohort: ArrayLike, *, size: int
) -> Vector:
    """AS-norm 1: the mean of z(s; E[top(E)]) and z(s; X[top(X)]). Each side picks its members.

    `scores` is (trials,), and both cohorts (trials, members). `size` is K, from 2.
    Returns (trials,), in standard deviations.
    Matějka et al. (2017), "Analysis of Score Normalization in Multilingual Speaker
    Recognition", Interspeech.

    >>> asnorm1([4.0], [[0.0, 2.0, -7.0]], [[1.0, -3.0, 5.0]], size=2)
    array([1.75])
    """
    return _run(adaptive.AsNorm1(), _raw(scores, model_cohort, test_cohort), size)


def asnorm2(
    scores: ArrayLike, model_cohort: ArrayLike, test_cohort: ArrayLike, *, size: int
) -> Vector:
    """AS-norm 2: the mean of z(s; E[top(X)]) and z(s; X[top(E)]). Each side picks for the other.

    `scores` is (trials,), and both cohorts (trials, members). `size` is K, from 2.
    Returns (trials,), in standard deviations.
    Matějka et al. (2017), "Analysis of Score Normalization in Multilingual Speaker
    Recognition", Interspeech.

    >>> asnorm2([4.0], [[0.0, 2.0, -8.0]], [[1.0, -3.0, 5.0]], size=2)
    array([2.25])
    """
    return _run(adaptive.AsNorm2(), _raw(scores, model_cohort, test_cohort), size)


def cn(scores: ArrayLike, model_cohort: ArrayLike, test_cohort: ArrayLike, *, size: int) -> Vector:
    """Cohort normalisation, s - mean X[top(E)]: the cohort is the members closest to the model.

    `scores` is (trials,), and both cohorts (trials, members). In an open set the members are the
    other enrolled models, and `model_cohort` is their closeness to the winner. `size` is K.
    Returns (trials,), in the scores' unit. Sivakumaran, Fortuna and Ariyaeeinia (2003), "Score
    Normalisation Applied to Open-Set, Text-Independent Speaker Identification", Eurospeech.

    >>> cn([4.0], [[0.0, 2.0, -7.0]], [[1.0, -3.0, 5.0]], size=2)
    array([5.])
    """
    return _run(adaptive.CohortNorm(), _raw(scores, model_cohort, test_cohort), size)


def ucn(scores: ArrayLike, test_cohort: ArrayLike, *, size: int) -> Vector:
    """Unconstrained cohort normalisation, s - mean X[top(X)]: subtract the best rival scores.

    `scores` is (trials,) and `test_cohort` (trials, members): in an open set, the enrolled
    models' scores without the winner's. `size` is K.
    Returns (trials,), in the scores' unit. Sivakumaran, Fortuna and Ariyaeeinia (2003), "Score
    Normalisation Applied to Open-Set, Text-Independent Speaker Identification", Eurospeech.

    >>> ucn([4.0], [[1.0, -3.0, 5.0]], size=2)
    array([1.])
    """
    return _run(adaptive.UnconstrainedCohortNorm(), _raw(scores, test_cohort), size)


def wmn(scores: ArrayLike, world: ArrayLike) -> Vector:
    """World-model normalisation: subtract the world model's score on each trial's test.

    Both are (trials,), usually mean log-likelihoods per frame.
    Returns (trials,), in the scores' unit. Sivakumaran, Fortuna and Ariyaeeinia (2003), "Score
    Normalisation Applied to Open-Set, Text-Independent Speaker Identification", Eurospeech.

    >>> wmn([-40.0], [-41.5])
    array([1.5])
    """
    raw = _raw(scores, np.reshape(world, (-1, 1)))
    return _run(plain.WorldNorm(), replace(raw, world=np.ravel(world).astype(np.float64)))


def hnorm(
    scores: ArrayLike,
    model_cohort: ArrayLike,
    *,
    member_conditions: ArrayLike,
    test_conditions: ArrayLike,
) -> Vector:
    """H-norm: `znorm` over the members with the test's condition; over all if fewer than two are.

    `scores` is (trials,) and `model_cohort` (trials, members). The conditions are labels of shape
    (members,) and (trials,). Returns (trials,), in standard deviations.
    Reynolds (1997), "Comparison of Background Normalization Methods for Text-Independent
    Speaker Verification", Eurospeech.

    >>> hnorm([4.0], [[0, 2, 9]], member_conditions=["tel", "tel", "mic"], test_conditions=["tel"])
    array([3.])
    """
    raw = _raw(scores, model_cohort)
    members, tests = np.asarray(member_conditions), np.asarray(test_conditions)
    count, trials = np.shape(model_cohort)[-1], len(raw.decisions.score)
    if members.shape != (count,) or tests.shape != (trials,):
        raise ScorenormError(
            f"There are {count} members and {trials} trials, but {members.size} "
            f"`member_conditions` and {tests.size} `test_conditions`."
        )
    names, labels = np.unique(np.concatenate([members, tests]), return_inverse=True)
    conditions = Conditions(names.tolist(), labels[:count], labels[count:])
    decisions = replace(raw.decisions, test=np.arange(trials))
    return _run(whole.HNorm(), replace(raw, decisions=decisions, conditions=conditions))


def _run(method: Normaliser, raw: RawScores, size: int | None = None) -> Vector:
    return method.fit(raw, size).apply(raw) if len(raw.decisions.score) else np.empty(0)


def _raw(
    scores: ArrayLike,
    *cohorts: ArrayLike,
    among: ArrayLike | None = None,
    speakers: ArrayLike | None = None,
) -> RawScores:
    """Each trial gets a model and a test of its own. A single matrix serves as both E and X."""
    s = np.atleast_1d(np.asarray(scores, dtype=np.float64))
    sides: list[Matrix] = [np.atleast_2d(np.asarray(side, dtype=np.float64)) for side in cohorts]
    members = sides[0].shape[-1]
    if s.ndim != 1 or any(side.shape not in ((len(s), members), (1, members)) for side in sides):
        raise ScorenormError(
            f"Scores of shape {s.shape} do not fit side scores of shape "
            f"{' and '.join(str(side.shape) for side in sides)}. Give one score per trial, and one "
            "row per trial over the same members."
        )
    if not all(np.isfinite(values).all() for values in (s, *sides)):
        raise ScorenormError("Some scores are NaN or infinite. Remove those trials or members.")
    mutual = None if among is None else np.asarray(among, dtype=np.float64)
    labels = np.arange(members) if speakers is None else np.asarray(speakers)
    if mutual is not None and (mutual.shape != (members, members) or labels.shape != (members,)):
        raise ScorenormError(
            f"The cohort has {members} members, but `cohort_cohort` has the shape {mutual.shape} "
            f"and `speakers` {labels.shape}."
        )
    e, x = sides[0], sides[-1]
    pairs = Pairs(np.arange(len(s)) % len(e), np.arange(len(s)) % len(x))
    return RawScores(Decisions.of_pairs(pairs, s), cohort=StoredCohort(e, x, mutual, labels))

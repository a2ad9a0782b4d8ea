"""The normalisations as plain functions on arrays.

`model_cohort` (E) holds each trial's model's scores on the cohort's speech, and `test_cohort` (X)
the cohort models' scores on its test. A single row stands for all trials. z(s; S) is
(s - mean S) / std S, and top(S) the `size` members that score highest in S.

Each call is its own fit: it floors deviations at a hundredth of the median over its rows.
"""

import numpy as np
from numpy.typing import ArrayLike

from scorenorm.arrays import Mask, Matrix, Vector
from scorenorm.errors import ScorenormError, warn
from scorenorm.norms.moments import floor_of, moments_among, moments_of, standardise, top_members
from scorenorm.norms.sizes import require_size


def znorm(scores: ArrayLike, model_cohort: ArrayLike) -> Vector:
    """Z-norm, z(s; E): standardise by the model's scores on impostors' speech.

    `scores` is (trials,) and `model_cohort` (trials, members).
    Returns (trials,), in standard deviations.
    Matějka et al. (2017), "Analysis of Score Normalization in Multilingual Speaker
    Recognition", Interspeech.

    >>> znorm([4.0], [[0.0, 2.0]])
    array([3.])
    """
    s, e = _checked(scores, model_cohort)
    return _z(s, e)


def tnorm(scores: ArrayLike, test_cohort: ArrayLike) -> Vector:
    """T-norm, z(s; X): standardise by impostor models' scores on the test.

    `scores` is (trials,) and `test_cohort` (trials, members): in an open set, every enrolled
    model's score, the winner's included. Returns (trials,), in standard deviations.
    Auckenthaler, Carey and Lloyd-Thomas (2000), "Score Normalization for Text-Independent
    Speaker Verification Systems", Digital Signal Processing 10.

    >>> tnorm([4.0], [[1.0, 5.0]])
    array([0.5])
    """
    s, x = _checked(scores, test_cohort)
    return _z(s, x)


def snorm(scores: ArrayLike, model_cohort: ArrayLike, test_cohort: ArrayLike) -> Vector:
    """S-norm: the mean of z(s; E) and z(s; X).

    `scores` is (trials,), and both cohorts (trials, members).
    Returns (trials,), in standard deviations.
    Matějka et al. (2017), "Analysis of Score Normalization in Multilingual Speaker
    Recognition", Interspeech.

    >>> snorm([4.0], [[0.0, 2.0]], [[1.0, 5.0]])
    array([1.75])
    """
    s, e, x = _checked(scores, model_cohort, test_cohort)
    return (_z(s, e) + _z(s, x)) / 2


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
    s, e, x = _checked(scores, model_cohort, test_cohort)
    members, among = x.shape[1], np.asarray(cohort_cohort, dtype=np.float64)
    labels = np.arange(members) if speakers is None else np.asarray(speakers)
    if among.shape != (members, members) or labels.shape != (members,):
        raise ScorenormError(
            f"The cohort has {members} members, but `cohort_cohort` has the shape {among.shape} "
            f"and `speakers` {labels.shape}."
        )
    require_other_speakers(labels)
    return _z(_z(s, e), _standardised(x, moments_among(among, labels[:, None] != labels)))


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
    return ztnorm(scores, test_cohort, model_cohort, np.transpose(cohort_cohort), speakers=speakers)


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
    s, e, x = _checked(scores, model_cohort, test_cohort)
    return snorm(s, _top(e, by=e, size=size, least=2), _top(x, by=x, size=size, least=2))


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
    s, e, x = _checked(scores, model_cohort, test_cohort)
    return snorm(s, _top(e, by=x, size=size, least=2), _top(x, by=e, size=size, least=2))


def cn(scores: ArrayLike, model_cohort: ArrayLike, test_cohort: ArrayLike, *, size: int) -> Vector:
    """Cohort normalisation, s - mean X[top(E)]: the cohort is the members closest to the model.

    `scores` is (trials,), and both cohorts (trials, members). In an open set the members are the
    other enrolled models, and `model_cohort` is their closeness to the winner. `size` is K.
    Returns (trials,), in the scores' unit. Sivakumaran, Fortuna and Ariyaeeinia (2003), "Score
    Normalisation Applied to Open-Set, Text-Independent Speaker Identification", Eurospeech.

    >>> cn([4.0], [[0.0, 2.0, -7.0]], [[1.0, -3.0, 5.0]], size=2)
    array([5.])
    """
    s, e, x = _checked(scores, model_cohort, test_cohort)
    return s - _top(x, by=e, size=size).mean(axis=1)


def ucn(scores: ArrayLike, test_cohort: ArrayLike, *, size: int) -> Vector:
    """Unconstrained cohort normalisation, s - mean X[top(X)]: subtract the best rival scores.

    `scores` is (trials,) and `test_cohort` (trials, members): in an open set, the enrolled
    models' scores without the winner's. `size` is K.
    Returns (trials,), in the scores' unit. Sivakumaran, Fortuna and Ariyaeeinia (2003), "Score
    Normalisation Applied to Open-Set, Text-Independent Speaker Identification", Eurospeech.

    >>> ucn([4.0], [[1.0, -3.0, 5.0]], size=2)
    array([1.])
    """
    s, x = _checked(scores, test_cohort)
    return s - _top(x, by=x, size=size).mean(axis=1)


def wmn(scores: ArrayLike, world: ArrayLike) -> Vector:
    """World-model normalisation: subtract the world model's score on each trial's test.

    Both are (trials,), usually mean log-likelihoods per frame.
    Returns (trials,), in the scores' unit. Sivakumaran, Fortuna and Ariyaeeinia (2003), "Score
    Normalisation Applied to Open-Set, Text-Independent Speaker Identification", Eurospeech.

    >>> wmn([-40.0], [-41.5])
    array([1.5])
    """
    s, w = _checked(scores, np.reshape(world, (-1, 1)))
    return s - w[:, 0]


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
    s, e = _checked(scores, model_cohort)
    members, tests = np.asarray(member_conditions), np.asarray(test_conditions)
    if members.shape != e.shape[1:] or tests.shape != s.shape:
        raise ScorenormError(
            f"There are {e.shape[1]} members and {len(s)} trials, but {members.size} "
            f"`member_conditions` and {tests.size} `test_conditions`."
        )
    require_size(e.shape[1], least=2, available=e.shape[1])
    alike = tests[:, None] == members
    alike[without_peers(alike.sum(axis=1))] = True
    return _standardised(s, moments_among(e, alike))


def without_peers(peers: ArrayLike) -> Mask:
    """The trials for which `hnorm` has too few members, given each trial's count of those."""
    alone = np.less(peers, 2)
    if alone.any():
        warn(
            f"`hnorm` used the whole cohort, as `znorm` does, for {alone.sum():,} of "
            f"{alone.size:,} scores: fewer than two cohort members share their test's condition. "
            "Give the cohort's corpus the tests' conditions, by labels or by `degrade`."
        )
    return alone


def require_other_speakers(speakers: ArrayLike) -> None:
    _, counts = np.unique(speakers, return_counts=True)
    if (others := counts.sum() - counts.max()) < 2:
        raise ScorenormError(
            "ZT- and TZ-norm standardise each cohort member on at least 2 members of other "
            f"speakers, but one has only {others}. Use a cohort of 3 or more speakers."
        )


def _z(scores: Vector, cohort: Matrix) -> Vector:
    require_size(cohort.shape[1], least=2, available=cohort.shape[1])
    return _standardised(scores, moments_of(cohort))


def _standardised(scores: Matrix, moments: Matrix) -> Matrix:
    return standardise(scores, moments, floor_of(moments[1]))


def _top(cohort: Matrix, *, by: Matrix, size: int, least: int = 1) -> Matrix:
    require_size(size, least=least, available=cohort.shape[1])
    return np.take_along_axis(cohort, top_members(by, size), axis=1)


def _checked(scores: ArrayLike, *cohorts: ArrayLike) -> list[Matrix]:
    """The scores, then each matrix with one row per trial."""
    s = np.atleast_1d(np.asarray(scores, dtype=np.float64))
    sides = [np.atleast_2d(np.asarray(cohort, dtype=np.float64)) for cohort in cohorts]
    members = sides[0].shape[-1]
    if s.ndim != 1 or any(side.shape not in ((len(s), members), (1, members)) for side in sides):
        raise ScorenormError(
            f"Scores of shape {s.shape} do not fit side scores of shape "
            f"{' and '.join(str(side.shape) for side in sides)}. Give one score per trial, and one "
            "row per trial over the same members."
        )
    if not all(np.isfinite(values).all() for values in (s, *sides)):
        raise ScorenormError("Some scores are NaN or infinite. Remove those trials or members.")
    return [s, *(np.broadcast_to(side, (len(s), members)) for side in sides)]

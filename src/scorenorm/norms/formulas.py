"""The normalisations as plain functions on arrays.

`scores` is (trials,). Two matrices of shape (trials, members) have a row for each trial:
`model_cohort` (E) holds its model's scores on the cohort's speech, and `test_cohort` (X) the
cohort models' scores on its test. A single row stands for all trials. z(s; S) is
(s - mean S) / std S, and top(S) the `size` members that score highest in S.

>>> snorm([4.0], [[0.0, 2.0]], [[1.0, 5.0]])
array([1.75])
"""

import numpy as np
from numpy.typing import ArrayLike

from scorenorm.arrays import Mask, Matrix, Vector
from scorenorm.errors import ScorenormError, warn
from scorenorm.norms.moments import moments_among, moments_of, standardise, top_members
from scorenorm.norms.sizes import require_size


def znorm(scores: ArrayLike, model_cohort: ArrayLike) -> Vector:
    """z(s; E): standardise by what the model scores on impostors' speech."""
    s, e = _checked(scores, model_cohort)
    return _z(s, e)


def tnorm(scores: ArrayLike, test_cohort: ArrayLike) -> Vector:
    """z(s; X): standardise by what impostors' models score on the test.

    In an open set, `test_cohort` is every enrolled model's score, the winner's included.
    """
    s, x = _checked(scores, test_cohort)
    return _z(s, x)


def snorm(scores: ArrayLike, model_cohort: ArrayLike, test_cohort: ArrayLike) -> Vector:
    """The mean of z(s; E) and z(s; X)."""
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
    """z(z(s; E); X'), where X' is X with each member Z-normalised on the other cohort speakers.

    `cohort_cohort` is (members as models, members as tests). `speakers` labels the members;
    without it, each is a speaker of their own.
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
    return _z(_z(s, e), standardise(x, moments_among(among, labels[:, None] != labels)))


def tznorm(
    scores: ArrayLike,
    model_cohort: ArrayLike,
    test_cohort: ArrayLike,
    cohort_cohort: ArrayLike,
    *,
    speakers: ArrayLike | None = None,
) -> Vector:
    """z(z(s; X); E'): the mirror image of `ztnorm`, with the same arguments."""
    return ztnorm(scores, test_cohort, model_cohort, np.transpose(cohort_cohort), speakers=speakers)


def asnorm1(
    scores: ArrayLike, model_cohort: ArrayLike, test_cohort: ArrayLike, *, size: int
) -> Vector:
    """The mean of z(s; E[top(E)]) and z(s; X[top(X)]): each side chooses its own members."""
    s, e, x = _checked(scores, model_cohort, test_cohort)
    return snorm(s, _top(e, by=e, size=size, least=2), _top(x, by=x, size=size, least=2))


def asnorm2(
    scores: ArrayLike, model_cohort: ArrayLike, test_cohort: ArrayLike, *, size: int
) -> Vector:
    """The mean of z(s; E[top(X)]) and z(s; X[top(E)]): each side chooses the other's members."""
    s, e, x = _checked(scores, model_cohort, test_cohort)
    return snorm(s, _top(e, by=x, size=size, least=2), _top(x, by=e, size=size, least=2))


def cn(scores: ArrayLike, model_cohort: ArrayLike, test_cohort: ArrayLike, *, size: int) -> Vector:
    """s - mean X[top(E)]: subtract what the members closest to the model score on the test.

    In an open set the members are the other enrolled models, and `model_cohort` is their
    closeness to the winner.
    """
    s, e, x = _checked(scores, model_cohort, test_cohort)
    return s - _top(x, by=e, size=size).mean(axis=1)


def ucn(scores: ArrayLike, test_cohort: ArrayLike, *, size: int) -> Vector:
    """s - mean X[top(X)]: subtract the best scores of other models on the test.

    In an open set, `test_cohort` is the enrolled models' scores without the winner's.
    """
    s, x = _checked(scores, test_cohort)
    return s - _top(x, by=x, size=size).mean(axis=1)


def wmn(scores: ArrayLike, world: ArrayLike) -> Vector:
    """s - w, where `world` (trials,) is the world model's score on each trial's test."""
    s, w = _checked(scores, np.reshape(world, (-1, 1)))
    return s - w[:, 0]


def hnorm(
    scores: ArrayLike,
    model_cohort: ArrayLike,
    *,
    member_conditions: ArrayLike,
    test_conditions: ArrayLike,
) -> Vector:
    """`znorm` over the members whose condition is the test's; over all, if fewer than two are.

    The conditions are labels of shape (members,) and (trials,).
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
    return standardise(s, moments_among(e, alike))


def without_peers(peers: ArrayLike) -> Mask:
    """The trials for which `hnorm` has too few members, given how many share each's condition."""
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
    return standardise(scores, moments_of(cohort))


def _top(cohort: Matrix, *, by: Matrix, size: int, least: int = 1) -> Matrix:
    require_size(size, least=least, available=cohort.shape[1])
    return np.take_along_axis(cohort, top_members(by, size), axis=1)


def _checked(scores: ArrayLike, *cohorts: ArrayLike) -> list[Matrix]:
    """The scores, then each matrix with one row a trial."""
    s = np.atleast_1d(np.asarray(scores, dtype=np.float64))
    sides = [np.atleast_2d(np.asarray(cohort, dtype=np.float64)) for cohort in cohorts]
    members = sides[0].shape[-1]
    if s.ndim != 1 or any(side.shape not in ((len(s), members), (1, members)) for side in sides):
        raise ScorenormError(
            f"Scores of shape {s.shape} do not fit side scores of shape "
            f"{' and '.join(str(side.shape) for side in sides)}. Give one score a trial, and one "
            "row a trial over the same members."
        )
    if not all(np.isfinite(values).all() for values in (s, *sides)):
        raise ScorenormError("Some scores are NaN or infinite. Remove those trials or members.")
    return [s, *(np.broadcast_to(side, (len(s), members)) for side in sides)]

"""Both forms of every method, against a trial-by-trial calculation in plain Python."""

import doctest
from itertools import combinations
from math import dist
from statistics import fmean, pstdev

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from scorenorm.backends.cosine import Cosine
from scorenorm.backends.embedded import Embedded, VectorCohort
from scorenorm.backends.plda import Plda
from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.norms import blocks, formulas, ranking
from scorenorm.norms.apply import apply_method, fit_method, sweep
from scorenorm.norms.catalogue import METHODS
from scorenorm.norms.moments import top_members, top_moments
from scorenorm.scores import Conditions, Decisions, RawScores, StoredCohort

MODELS, TESTS, MEMBERS = 9, 14, 12
SPEAKERS = np.array([0, 0, 1, 2, 2, 2, 3, 4, 5, 6, 7, 7])
SIZES = [3, 4, 7, MEMBERS]


def made_up(seed=0, *, dtype=np.float64, open_set=False, scale=1.0, shift=0.0, tied=False):
    rng = np.random.default_rng(seed)

    def draw(*shape):
        if tied:  # each value twice a row
            return rng.permuted(np.broadcast_to(np.arange(shape[1]) // 2, shape), axis=1).astype(
                dtype
            )
        return (scale * rng.normal(size=shape) + shift).astype(dtype)

    watchlist = draw(TESTS, MODELS)
    model, test = rng.integers(1, MODELS, 40), rng.integers(0, TESTS - 1, 40)
    if open_set:
        model, test = watchlist.argmax(axis=1), np.arange(TESTS)
    return RawScores(
        Decisions(model, test, np.zeros_like(test), watchlist[test, model].astype(float)),
        watchlist if open_set else None,
        draw(MODELS, MODELS) if open_set else None,
        scale * rng.normal(size=TESTS),
        StoredCohort(draw(MODELS, MEMBERS), draw(TESTS, MEMBERS), draw(MEMBERS, MEMBERS), SPEAKERS),
        Conditions(["clean", "phone"], np.arange(MEMBERS) % 2, rng.integers(0, 2, TESTS)),
    )


def z(score, cohort):
    return (score - fmean(cohort)) / pstdev(cohort)


def top(scores, by, size):
    return [scores[i] for i in sorted(range(len(by)), key=lambda i: -by[i])[:size]]


def by_hand(raw, name, size):
    cohort, d = raw.cohort, raw.decisions
    among = cohort.of_member_models(slice(None))

    def primed(scores, matrix):
        others = [matrix[i][cohort.speakers != own] for i, own in enumerate(cohort.speakers)]
        return [z(score, row.tolist()) for score, row in zip(scores, others, strict=True)]

    def one(model, test, plain):
        e, x = cohort.of_models([model])[0].tolist(), cohort.of_tests([test])[0].tolist()
        s = plain - (0 if raw.world is None else raw.world[test])
        if raw.watchlist is not None and name in ("cn", "ucn", "tnorm"):
            row = raw.watchlist[test].tolist()
            if name == "tnorm":
                return z(plain, row)
            rivals = np.delete(row, model)
            by = np.delete(raw.closeness[model], model) if name == "cn" else rivals
            return plain - fmean(top(rivals, by, size))
        return {
            "none": lambda: plain,
            "wmn": lambda: s,
            "znorm": lambda: z(s, e),
            "tnorm": lambda: z(s, x),
            "snorm": lambda: (z(s, e) + z(s, x)) / 2,
            "hnorm": lambda: z(s, e[raw.conditions.of_tests[test] :: 2]),
            "ztnorm": lambda: z(z(s, e), primed(x, among)),
            "tznorm": lambda: z(z(s, x), primed(e, among.T)),
            "asnorm1": lambda: (z(s, top(e, e, size)) + z(s, top(x, x, size))) / 2,
            "asnorm2": lambda: (z(s, top(e, x, size)) + z(s, top(x, e, size))) / 2,
            "atnorm": lambda: z(s, top(x, [-dist(e, row) for row in among], size)),
            "cn": lambda: s - fmean(top(x, e, size)),
            "ucn": lambda: s - fmean(top(x, x, size)),
        }[name]()

    return [one(*decision) for decision in zip(d.model, d.test, d.score, strict=True)]


def swept(raw, name, sizes=SIZES):
    task = "verification" if raw.watchlist is None else "open_set"
    return dict(apply_method(raw, task, name, sizes))


@pytest.fixture(params=["roomy", "cramped", "compiled"])
def memory(request, monkeypatch):
    if request.param != "roomy":
        limits = {
            "BLOCK": 50,
            "LEAST_ROWS": 1,
            "HELD_MOMENTS": 80,
            "LEAST_HELD": 60,
            "MOST_HELD": 0,
        }
        for name, value in limits.items():
            monkeypatch.setattr(blocks, name, value)
        monkeypatch.setattr(ranking, "PIECE", 25)
    if request.param == "compiled":
        monkeypatch.setattr(ranking, "WORTH_COMPILING", 0)
        monkeypatch.setattr(ranking, "LEVELS", 0)  # whose sums are float32; see the test of them


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("task", ["verification", "open_set"])
def test_every_method_matches_brute_force(task, dtype, memory):
    raw = made_up(dtype=dtype, open_set=task == "open_set")
    for name, method in METHODS[task].items():
        if name == "adnorm":
            continue
        sizes = [1, 2, 5, MODELS - 1] if method.pool == "watchlist" else SIZES
        by_size = swept(raw, name, sizes)
        assert list(by_size) == (sizes if method.sized else [None])
        for size, scores in by_size.items():
            assert scores == pytest.approx(by_hand(raw, name, size), rel=1e-9), name


@pytest.mark.parametrize("name", ["snorm", "ztnorm", "asnorm1", "asnorm2", "cn", "atnorm"])
def test_scores_computed_on_demand_match_brute_force(name, memory):
    rng = np.random.default_rng(1)
    vectors, members = rng.normal(size=(16, 5)), rng.normal(size=(MEMBERS, 5))
    cohort = Embedded(
        Cosine(), vectors, rng.permutation(16)[:MODELS], np.arange(2, 16), members
    ).cohort
    raw = RawScores(made_up().decisions, cohort=cohort)
    for size, scores in swept(raw, name).items():
        assert scores == pytest.approx(by_hand(raw, name, size), rel=1e-9)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("count", [2, 3, 4])
def test_methods_that_share_a_pass_match_brute_force(count, dtype, memory):
    raw = made_up(dtype=dtype)
    for names in combinations(["asnorm1", "asnorm2", "cn", "ucn"], count):
        methods = [METHODS["verification"][name] for name in names]
        rows = list(sweep(raw, [fit for each in methods for fit in fit_method(raw, each, "log")]))
        assert {(name, size) for name, size, _ in rows} == {
            (name, size) for name in names for size in swept(raw, name, "log")
        }
        for name, size, scores in rows:
            # At K = 2 the floor can act, which the calculation by hand lacks.
            expected = by_hand(raw, name, size) if size != 2 else swept(raw, name, [2])[2]
            assert scores == pytest.approx(expected, rel=1e-9), (names, name, size)


def under_plda(shared):
    """Models of one to three utterances, in one matrix with the tests or in their own."""
    rng = np.random.default_rng(2)
    speakers = np.arange(60) // 3
    backend = Plda.fit(
        np.float32(rng.normal(size=(20, 5))[speakers] + rng.normal(size=(60, 5))), speakers
    )
    counts = np.concatenate([np.arange(MODELS) % 3 + 1, np.ones(TESTS + MEMBERS)])
    vectors = backend.transform(np.float32(2 * rng.normal(size=(len(counts), 5))), counts)
    models, tests, members = np.split(vectors, [MODELS, MODELS + TESTS])
    sides = (
        (vectors, vectors, np.arange(MODELS), MODELS + np.arange(TESTS))
        if shared
        else (models, tests)
    )
    return RawScores(made_up().decisions, cohort=VectorCohort(backend, members, *sides))


@pytest.mark.parametrize("shared", [False, True])
def test_plda_with_several_utterances_per_model_matches_brute_force(shared, memory):
    raw = under_plda(shared)
    for name in ("snorm", "tznorm", "asnorm1", "asnorm2", "atnorm"):
        for size, scores in swept(raw, name).items():
            assert scores == pytest.approx(by_hand(raw, name, size), rel=1e-3, abs=1e-3), name


@pytest.mark.parametrize("name", ["snorm", "ztnorm", "tznorm"])
def test_moments_from_the_members_covariance_match_brute_force(name):
    rng = np.random.default_rng(3)
    vectors, members = rng.normal(size=(16, 3)), rng.normal(5, size=(MEMBERS, 3))
    cohort = Embedded(Cosine(), vectors, np.arange(MODELS), np.arange(2, 16), members).cohort
    raw = RawScores(made_up().decisions, cohort=cohort)
    assert swept(raw, name)[None] == pytest.approx(by_hand(raw, name, None), rel=1e-9)


@pytest.mark.parametrize("backend", ["cosine", "plda", "plda in two matrices"])
def test_adnorm_matches_brute_force(backend, memory):
    raw = under_plda(shared=backend == "plda")
    if backend == "cosine":
        vectors = Cosine().transform(np.float32(np.random.default_rng(1).normal(size=(28, 40))))
        embedded = Embedded(
            Cosine(), vectors[:16], np.arange(MODELS), np.arange(2, 16), vectors[16:]
        )
        raw = RawScores(raw.decisions, cohort=embedded.cohort)
    cohort, width = raw.cohort, 40 if backend == "cosine" else 5
    among = cohort.backend.score_by_model(cohort.members, cohort.members)

    def moved(vector, size):
        own = cohort.backend.score_by_model(vector[None], cohort.members)[0]
        near = top(cohort.members, [-dist(own, row) for row in among], size)
        offset = (vector - np.mean(near, axis=0))[:width]
        return np.concatenate([offset / np.linalg.norm(offset), vector[width:]])[None]

    models = cohort.models[cohort.model_rows[raw.decisions.model]]
    tests = cohort.tests[cohort.test_rows[raw.decisions.test]]
    for size, scores in swept(raw, "adnorm", [1, *SIZES]).items():
        expected = [
            cohort.backend.score(moved(model, size), moved(test, size)).item()
            for model, test in zip(models, tests, strict=True)
        ]
        assert scores == pytest.approx(expected, abs=1e-4)


def test_adnorm_of_a_vector_that_is_a_member_is_finite():
    members = np.eye(6, dtype=np.float32)
    decisions = Decisions(*np.array([[0], [1], [0]]), np.zeros(1))
    raw = RawScores(decisions, cohort=VectorCohort(Cosine(), members, members, members))
    assert swept(raw, "adnorm", [1])[1] == [0]


@pytest.mark.parametrize("members", [1, 63, 64, 700, 70_000])
def test_the_compiled_ranking_chooses_what_a_stable_sort_does(members):
    rng = np.random.default_rng(members)
    normal = rng.normal(size=members)
    rows = [normal, normal.round(1), normal * 0, rng.standard_cauchy(members) ** 3, np.sort(normal)]
    scores = np.float32([*rows, 1e-44 * normal, 5e37 * normal, 1000 + normal / 1e4])
    expected = np.argsort(-scores, axis=1, kind="stable")
    for most in {1, members // 20 + 1, members}:
        sizes = sorted({most, *rng.integers(1, most + 1, 8).tolist()})
        ranks = ranking.CompiledRanker(sizes).ranks(scores)
        for size in sizes:
            assert np.array_equal(np.sort(ranks[:, :size]), np.sort(expected[:, :size]))


@pytest.mark.parametrize("members", [64, 3501])
@pytest.mark.parametrize("count", [3, 40])
def test_ranks_kept_as_levels_give_the_moments_of_a_stable_sort(members, count):
    rng = np.random.default_rng(members)
    block = np.float32(rng.normal(100, size=(6, members)))
    block[0], block[1] = 0.1, block[1].round()
    sizes = np.unique(np.geomspace(2, members - count % 2, count).round()).astype(int).tolist()
    ranker = ranking.CompiledRanker(sizes)
    kept = ranking.KeptRanks(ranker, members)
    assert kept.row_bytes < 2 * sizes[-1]
    kept.make_room(6)
    kept.keep(slice(0, 6), ranker.ranks(block))
    rows, by = np.divmod(np.arange(36), 6)
    chosen = np.take_along_axis(block[rows], np.argsort(-block[by], kind="stable"), axis=1)
    expected = [[f(chosen[:, :k], axis=1, dtype=float) for k in sizes] for f in (np.mean, np.std)]
    np.testing.assert_allclose(kept.moments(block, rows, by), expected, rtol=0, atol=1e-5)


def test_plain_functions_match_brute_force():
    raw = made_up()
    d, s = raw.decisions, raw.relative_scores
    e, x = raw.cohort.of_models(d.model), raw.cohort.of_tests(d.test)
    among, conditions = raw.cohort.of_member_models(slice(None)), raw.conditions
    results = {
        "wmn": formulas.wmn(d.score, raw.world[d.test]),
        "znorm": formulas.znorm(s, e),
        "tnorm": formulas.tnorm(s, x),
        "snorm": formulas.snorm(s, e, x),
        "ztnorm": formulas.ztnorm(s, e, x, among, speakers=SPEAKERS),
        "tznorm": formulas.tznorm(s, e, x, among, speakers=SPEAKERS),
        "asnorm1": formulas.asnorm1(s, e, x, size=4),
        "asnorm2": formulas.asnorm2(s, e, x, size=4),
        "cn": formulas.cn(s, e, x, size=4),
        "ucn": formulas.ucn(s, x, size=4),
        "hnorm": formulas.hnorm(
            s,
            e,
            member_conditions=conditions.of_members,
            test_conditions=conditions.of_tests[d.test],
        ),
    }
    for name, scores in results.items():
        assert scores == pytest.approx(by_hand(raw, name, 4), rel=1e-9), name


def test_the_examples_in_the_docstrings_hold():
    assert doctest.testmod(formulas) == (0, 11)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("open_set", [False, True])
def test_of_tied_members_the_earlier_is_chosen(dtype, open_set):
    raw = made_up(dtype=dtype, tied=True, open_set=open_set)
    for size, scores in swept(raw, "cn", [1, 3, 5]).items():
        assert scores == pytest.approx(by_hand(raw, "cn", size))


@given(arrays(np.float32, (3, 9), elements=st.floats(width=32, allow_nan=False)), st.integers(1, 9))
def test_packed_ranking_is_a_stable_sort(scores, size):
    expected = [top(range(9), row, size) for row in scores.tolist()]
    assert top_members(scores, size).tolist() == expected


@given(
    arrays(np.float32, (4, 11), elements=st.floats(-8, 2, width=32), fill=st.nothing()),
    st.sets(st.integers(1, 11), min_size=1, max_size=3).map(sorted),
)
def test_moments_of_the_highest_scores_whatever_their_signs(scores, sizes):
    best = [[sorted(row)[-size:] for row in scores.tolist()] for size in sizes]
    expected = [[list(map(statistic, rows)) for rows in best] for statistic in (fmean, pstdev)]
    np.testing.assert_allclose(top_moments(scores, sizes), expected, atol=1e-9)


def test_zeros_of_either_sign_tie():
    assert top_members(np.float32([[-0.0, 0.0, -0.0]]), 3).tolist() == [[0, 1, 2]]


@given(st.integers(0, 1000))
def test_with_the_whole_cohort_adaptive_methods_choose_nothing(seed):
    raw = made_up(seed, open_set=True)
    for name in ("asnorm1", "asnorm2"):
        assert swept(raw, name)[MEMBERS] == pytest.approx(swept(raw, "snorm")[None])
    everyone = MODELS - 1
    assert swept(raw, "cn", "all")[everyone] == pytest.approx(swept(raw, "ucn", "all")[everyone])


@given(st.floats(1e-3, 1e3), st.floats(-1e4, 1e4))
def test_a_positive_affine_map_changes_no_standardised_score(scale, shift):
    for name in ("znorm", "tnorm", "snorm", "ztnorm", "asnorm1", "asnorm2"):
        mapped = swept(made_up(scale=scale, shift=shift), name)
        for size, scores in swept(made_up(), name).items():
            assert mapped[size] == pytest.approx(scores, rel=1e-5, abs=1e-5)


def test_the_world_term_cancels_in_tnorm():
    raw = made_up()
    x = raw.cohort.of_tests(raw.decisions.test) + raw.world[raw.decisions.test, None]
    assert swept(raw, "tnorm")[None] == pytest.approx(formulas.tnorm(raw.decisions.score, x))


def test_a_cohort_without_spread_takes_a_hundredth_of_the_median_deviation():
    cohorts = [[0.1, 0.1], [-1, 1], [-2, 2], [-9, 9]]
    assert formulas.znorm([1.1, 1, 1, 9], cohorts) == pytest.approx([50, 1, 0.5, 1])


def test_plain_functions_take_one_row_for_all_trials_or_no_trial():
    e, x = [0.0, 2.0, -8.0], [[1.0, -3.0, 5.0], [1.0, 5.0, -3.0]]
    assert formulas.asnorm2([4, 4], e, x, size=2) == pytest.approx([2.25, (3 + 0.5) / 2])
    assert formulas.wmn([4, 5], 1) == pytest.approx([3, 4])
    assert formulas.cn([], np.empty((0, 3)), np.empty((0, 3)), size=2).shape == (0,)


def test_without_any_spread_scores_are_only_centred():
    assert formulas.znorm([1.1, 2.1], [0.1, 0.1, 0.1]) == pytest.approx([1, 2])


def test_hnorm_falls_back_on_the_whole_cohort_and_says_so():
    raw = made_up()
    members = np.array([0] * 9 + [-1, -1, 1])
    raw = RawScores(
        **vars(raw) | {"conditions": Conditions(["a", "b"], members, np.arange(14) % 3 - 1)}
    )
    with pytest.warns(ScorenormWarning, match="whole cohort"):
        scores = swept(raw, "hnorm")[None]
    known = raw.decisions.test % 3 == 1
    e = raw.cohort.of_models(raw.decisions.model)
    assert scores[~known] == pytest.approx(formulas.znorm(raw.relative_scores, e)[~known])
    assert scores[known] == pytest.approx(formulas.znorm(raw.relative_scores, e[:, :9])[known])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: formulas.ucn([1], [[1, 2]], size=3), "size of 3 .* has 2 members"),
        (lambda: formulas.asnorm1([1], [[1, 2]], [[1, 2]], size=1), "at least 2"),
        (lambda: formulas.znorm([1], [[1]]), "at least 2"),
        (lambda: formulas.znorm([1, 2, 3], [[1, 2], [3, 4]]), r"\(3,\) do not fit .* \(2, 2\)"),
        (lambda: formulas.snorm([1], [[1, 2]], [[1, 2, 3]]), "same members"),
        (lambda: formulas.tnorm([1], [[1, np.nan]]), "NaN"),
        (lambda: formulas.ztnorm([1], [1, 2], [1, 2], np.eye(2)), "3 or more speakers"),
    ],
)
def test_plain_functions_refuse_what_has_no_answer(call, message):
    with pytest.raises(ScorenormError, match=message):
        call()


def test_one_member_has_no_deviation():
    one = np.ones((TESTS, 1))
    raw = RawScores(made_up().decisions, cohort=StoredCohort(one, one, None, np.zeros(1, int)))
    with pytest.raises(ScorenormError, match="at least 2 models"):
        swept(raw, "snorm")


@pytest.mark.parametrize(
    ("name", "message"), [("asnorm2", "Keep K to 2 or less"), ("ztnorm", "Keep to 10")]
)
def test_hours_of_work_are_refused(monkeypatch, name, message):
    monkeypatch.setattr("scorenorm.norms.sizes.MAX_LOOKUPS", 100)
    with pytest.raises(ScorenormError, match=message):
        swept(made_up(), name)


@pytest.mark.parametrize("memory", ["compiled"], indirect=True)
def test_crossed_methods_match_brute_force_with_ranks_kept_as_levels(memory, monkeypatch):
    monkeypatch.setattr(ranking, "LEVELS", 2)
    raw = made_up(dtype=np.float32)
    for name in ("asnorm2", "cn", "atnorm"):
        for size, scores in swept(raw, name).items():
            assert scores == pytest.approx(by_hand(raw, name, size), abs=1e-5), name

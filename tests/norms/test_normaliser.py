"""A fitted normaliser scores a call alike alone, in a batch, in a sweep and after saving."""

from dataclasses import replace

import numpy as np
import pytest

from scorenorm.backends.cosine import Cosine
from scorenorm.backends.embedded import Embedded
from scorenorm.errors import ScorenormError
from scorenorm.norms.apply import apply_method
from scorenorm.norms.catalogue import METHODS, load_normaliser
from scorenorm.scores import Conditions, Decisions, RawScores, StoredCohort
from scorenorm.store.artifact import Artifact, write_artifact

MODELS, TESTS, MEMBERS = 8, 12, 10


def raw_scores(open_set):
    """The first test and model score all members alike, so their deviations are floored."""
    rng = np.random.default_rng(0)
    vectors, members = rng.normal(size=(MODELS + TESTS, 6)), rng.normal(size=(MEMBERS, 6))
    members[:, 0] = 1
    vectors[[0, MODELS]] = np.eye(6)[0]
    embedded = Embedded(Cosine(), vectors, np.arange(MODELS), MODELS + np.arange(TESTS), members)
    models, tests = np.split(vectors, [MODELS])
    watchlist, closeness = tests @ models.T, models @ models.T
    test = np.arange(TESTS)
    model = watchlist.argmax(axis=1) if open_set else test % MODELS
    return RawScores(
        Decisions(model, test, np.zeros_like(test), watchlist[test, model] + 0.5),
        watchlist if open_set else None,
        closeness if open_set else None,
        rng.normal(size=TESTS),
        embedded.cohort,
        Conditions(["clean", "phone"], np.arange(MEMBERS) % 2, test % 2),
    )


def only(raw, rows):
    return replace(raw, decisions=Decisions(*(each[rows] for each in vars(raw.decisions).values())))


@pytest.mark.parametrize("task", ["verification", "open_set"])
def test_one_call_a_batch_a_sweep_and_a_saved_copy_agree(task, tmp_path):
    raw = raw_scores(task == "open_set")
    for name in METHODS[task]:
        for size, swept in apply_method(raw, task, name, [2, 3, 7]):
            with write_artifact(tmp_path / "fitted.npz") as out:
                METHODS[task][name].fit(raw, size).save(out, "normaliser")
            normaliser = load_normaliser(Artifact(tmp_path / "fitted.npz"), "normaliser", task)
            assert normaliser.apply(raw) == pytest.approx(swept), name
            for row in range(TESTS):
                call = only(raw, [row])
                assert normaliser.apply(call) == pytest.approx(swept[[row]]), name
                refitted = METHODS[task][name].fit(call, size)  # as `scorenorm norm` does
                assert refitted.apply(call) == pytest.approx(swept[[row]]), name


def test_the_floor_is_a_hundredth_of_the_members_median_deviation_on_other_speakers():
    # With its own score replaced by the others' mean, a row of 9, -d, d deviates by d * sqrt(2/3).
    among = np.array([[9.0, -1, 1], [-3, 9, 3], [-20, 20, 9]])
    flat = np.full((1, 3), 0.25)
    decisions = Decisions(*np.zeros((3, 1), int), np.array([1.25]))
    raw = RawScores(decisions, cohort=StoredCohort(flat, flat, among, np.arange(3)))
    scores = METHODS["verification"]["znorm"].fit(raw).apply(raw)
    assert scores == pytest.approx([1 / (0.03 * np.sqrt(2 / 3))])


def test_without_member_scores_the_floor_comes_from_the_stored_rows():
    e = np.array([[0.1, 0.1], [-1, 1], [-2, 2], [-9, 9]])
    decisions = Decisions(*np.zeros((3, 1), int), np.array([1.1]))
    raw = RawScores(decisions, cohort=StoredCohort(e, np.empty((1, 0)), None, np.arange(2)))
    assert METHODS["verification"]["znorm"].fit(raw).apply(raw) == pytest.approx([50])


@pytest.mark.parametrize("name", ["asnorm1", "asnorm2", "atnorm"])
def test_the_order_of_the_cohort_changes_no_score(name):
    rng = np.random.default_rng(0)
    vectors, members = rng.normal(size=(400, 6)), rng.normal(size=(150, 6))
    decisions = Decisions(*np.indices((2, 400))[1], np.zeros(400), np.ones(400))

    def scores(cohort):
        embedded = Embedded(Cosine(), vectors, np.arange(400), np.arange(400)[::-1], cohort)
        raw = RawScores(decisions, cohort=embedded.cohort)
        return METHODS["verification"][name].fit(raw, 2).apply(raw)

    assert scores(rng.permutation(members)) == pytest.approx(scores(members), rel=1e-4)


def test_a_size_or_cohort_that_does_not_fit_is_refused():
    raw = raw_scores(open_set=False)
    for name, size, message in ("ucn", 12, "has 10 members"), ("snorm", 3, "takes no cohort size"):
        with pytest.raises(ScorenormError, match=message):
            METHODS["verification"][name].fit(raw, size)
    fewer = StoredCohort(np.ones((MODELS, 3)), np.ones((TESTS, 3)), None, np.arange(3))
    with pytest.raises(ScorenormError, match="another cohort"):
        METHODS["verification"]["znorm"].fit(raw).apply(replace(raw, cohort=fewer))

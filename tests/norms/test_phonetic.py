import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorenorm.errors import ScorenormError
from scorenorm.norms.apply import apply_method
from scorenorm.norms.phonetic import phone_profile, plain_scores, tnorm_scores
from scorenorm.scores import Decisions, RawScores, StateScores
from scorenorm.store.artifact import Artifact, write_artifact

# Two phones and silence, under the speaker-independent model and one speaker's.
TWO_PHONES = StateScores(
    sums=np.array([[-4, -4, -8, -6, -6, -6, -6], [-2, -4, -6, -4, -4, -6, -4]], dtype=float),
    frames=np.array([[1, 1, 2, 1, 1, 1, 3], [2, 2, 2, 1, 1, 1, 1]], dtype=float),
)


def with_scores(*models):
    """One frame a state, and a speaker-independent model that scores 0."""
    sums = np.pad(np.array(models, dtype=float), ((1, 0), (0, 1)))
    return StateScores(sums, np.ones_like(sums))


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ("all_frames", -30 / 10 + 40 / 10),
        ("utterance", -26 / 9 + 34 / 7),
        ("phone", (5 * (-2 + 4) + 3 * (-14 / 3 + 6)) / 8),
        ("state", (1.5 * 3 + 1.5 * 2 + 2 * 1 + 2 + 2 + 0) / 8),
    ],
)
def test_plain_scores_by_hand(level, expected):
    assert plain_scores(TWO_PHONES, level) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ("utterance", (4.5 - 2) / 2),
        ("phone", ((3 - 2) / 2 + (6 - 2) / 2) / 2),
        ("state", (2 / 1 + 1 / 2 + 0 / 3 + 4 / 2 * 3) / 6),
    ],
)
def test_tnorm_by_hand(level, expected):
    states = with_scores([0] * 6, [2, 4, 6, 4, 4, 4], [99] * 6, [3, 3, 3, 6, 6, 6])
    assert tnorm_scores(states, level, members=3, sizes=[2]).item() == pytest.approx(expected)


def test_a_state_without_spread_cannot_dominate():
    one_flat = with_scores([0, -1, -3], [0, 1, 3], [1, 0, 0])
    assert tnorm_scores(one_flat, "state", members=2, sizes=[2]).item() == pytest.approx(5 / 3)
    most_flat = with_scores([0, 0, -2], [1e-6, 0, 2], [1, 0, 0])
    scores = tnorm_scores(most_flat, "state", members=2, sizes=[2])
    assert scores.item() == pytest.approx(5 / 3, abs=1e-4)
    all_flat = with_scores([1, 1, 1], [1, 1, 1], [3, 3, 3])
    assert tnorm_scores(all_flat, "state", members=2, sizes=[2]).item() == pytest.approx(2)


@given(st.integers(0, 10**6), st.sampled_from([("phone", 3), ("state", 1), ("utterance", 12)]))
def test_tnorm_matches_the_formula_one_size_at_a_time(seed, unit):
    (level, width), rng = unit, np.random.default_rng(seed)
    frames = rng.integers(1, 9, (9, 13)).astype(float)
    sums = frames * rng.normal(-90, 5, frames.shape)
    totals, counts = (v[:, :12].reshape(9, -1, width).sum(axis=2) for v in (sums, frames))
    scores = totals / counts - totals[0] / counts[0]
    found = tnorm_scores(StateScores(sums, frames), level, members=6, sizes=[2, 6, 4])
    for size, row in zip([2, 6, 4], found, strict=True):
        cohort = scores[1 : 1 + size]
        deviation = np.maximum(cohort.std(axis=0), np.median(cohort.std(axis=0)) / 10)
        standard = (scores[7:] - cohort.mean(axis=0)) / deviation
        assert row == pytest.approx(np.average(standard, 1, (counts[7:] + counts[0]) / 2))


def test_stored_scores_come_back_in_the_trials_order(tmp_path):
    with write_artifact(tmp_path / "raw.npz") as out:
        Decisions(np.array([0, 0, 1]), np.array([1, 0, 1]), np.ones(3), np.zeros(3)).save(out)
        with_scores([0] * 3, [2] * 3, [5] * 3).save(out, 0)
        with_scores([0] * 3, [4] * 3, [6] * 3, [8] * 3).save(out, 1)
        out.json("phones", ["EY", "OW"])
        out.json("cohort_size", 2)
    raw = Artifact(tmp_path / "raw.npz")
    assert dict(apply_method(RawScores.load(raw), "prompted", "none", [2]))[None].tolist() == [
        6,
        5,
        8,
    ]
    assert dict(apply_method(RawScores.load(raw), "prompted", "tnorm_phone", [2]))[2].tolist() == [
        2,
        4,
        3,
    ]
    phones, claimed, cohort = phone_profile(raw, 2)
    assert (phones, claimed.tolist(), cohort.tolist()) == (["OW"], [8], [[0], [4]])
    with pytest.raises(ScorenormError, match=r"size of 3.* only 2 cohort members"):
        apply_method(RawScores.load(raw), "prompted", "tnorm", [3])

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm, t

from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.metrics.bootstrap import TrialSpeakers, resample, speaker_counts, widening_for
from scorenorm.metrics.roc import Roc
from scorenorm.metrics.summary import summarise
from scorenorm.metrics.weighted import Scored, Weightings

NAMES = [f"s{i}" for i in range(40)]


def pairs(rng, speakers=20, count=2000, separation=2.0):
    test = rng.integers(speakers, size=count)
    model = np.where(rng.random(count) < 0.3, test, rng.integers(speakers, size=count))
    labels = (model == test).astype(np.int8)
    return rng.normal(separation * labels), labels, TrialSpeakers(NAMES, model, test)


def assert_like_repeating_trials(scores, labels, first, second, counts, prior, rate):
    scored = Scored(scores, np.flatnonzero(labels == 1), np.flatnonzero(labels == 0), prior, rate)
    metrics = Weightings(counts, first, second, labels == 1, labels == 0).metrics(scored)
    for found, count in zip(metrics.T, counts.T.astype(int), strict=True):
        weights = count[first] * np.where(second < 0, 1, count[second])
        classes = [np.repeat(scores, weights * (labels == label)) for label in (1, 0)]
        if not all(map(len, classes)):
            assert np.isnan(found).all()
            continue
        roc = Roc(*classes)
        assert found == pytest.approx(
            [roc.eer(), roc.min_dcf(prior), roc.miss_rate_at(0.01), roc.miss_rate_at(rate)]
        )


@given(st.integers(0, 10**6), st.integers(0, 2), st.sampled_from([0.01, 0.25, 0.7]))
def test_weighting_trials_equals_repeating_them(seed, decimals, rate):
    rng = np.random.default_rng(seed)
    labels = np.r_[1, 0, rng.integers(-1, 2, rng.integers(200))]
    scores = rng.normal(labels * rng.normal(1)).round(decimals)
    first, second = rng.integers(6, size=len(labels)), rng.integers(-1, 6, len(labels))
    counts = rng.poisson(1, (6, 12)).astype(np.uint8)
    assert_like_repeating_trials(scores, labels, first, second, counts, rate, rate)


def test_a_draw_far_from_the_whole_is_followed_down_the_scores():
    rng = np.random.default_rng(0)
    first, labels = rng.integers(50, size=80_000), (rng.random(80_000) < 0.1).astype(int)
    scores = rng.normal(labels * np.where(first == 0, -1, 5))
    counts = np.column_stack([np.arange(50) == 0, np.full(50, 255)]).astype(np.uint8)
    assert_like_repeating_trials(scores, labels, first, np.full(80_000, -1), counts, 0.01, 0.01)


@pytest.mark.parametrize("size", [1, 3, 40])
def test_replicates_are_multinomial(size):
    counts = speaker_counts(NAMES[:size], 20_000, seed=1)
    assert (counts.sum(axis=0) == size).all()
    assert np.atleast_2d(np.cov(counts)) == pytest.approx(np.eye(size) - 1 / size, abs=0.05)
    assert (counts == 0).mean() == pytest.approx((1 - 1 / size) ** size, abs=0.01)


def test_replicates_follow_the_speaker_not_the_position():
    counts = speaker_counts(NAMES, 500, seed=1)
    assert (speaker_counts(NAMES[::-1], 500, seed=1)[::-1] == counts).all()
    assert (speaker_counts(NAMES[2:], 500, seed=1) == counts[2:]).mean() > 0.95
    assert (speaker_counts(NAMES, 500, seed=2) == counts).mean() < 0.4


def test_enrolled_and_unknown_speakers_are_drawn_separately():
    test = np.arange(30)
    speakers = TrialSpeakers(NAMES, test % 12, test)
    weightings, *_ = resample(
        speakers, (test < 12).astype(int), open_set=True, replicates=200, seed=0
    )
    assert (weightings.totals.T == [18, 12]).all()


def test_the_interval_matches_a_plain_bootstrap_of_speakers():
    rng = np.random.default_rng(3)
    scores, labels, speakers = pairs(rng)
    scores += rng.normal(0, 0.5, 20)[speakers.of_test] * labels
    plain = []
    for count in rng.multinomial(20, np.full(20, 0.05), 2000):
        weights = count[speakers.of_test] * np.where(labels, 1, count[speakers.of_model])
        plain.append(Roc(*(np.repeat(scores, weights * (labels == c)) for c in (1, 0))).eer())
    row = summarise(scores, labels, speakers=speakers, replicates=2000)
    tail = norm.cdf(np.sqrt(20 / 19) * t.ppf(0.025, 19))
    expected = 100 * np.quantile(plain, [tail, 1 - tail])
    assert [row["eer_low_pct"], row["eer_high_pct"]] == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize("count", [8, 20, 1000])
def test_widening_follows_students_t(count):
    expected = np.sqrt(count / (count - 1)) * t.ppf(0.975, count - 1) / norm.ppf(0.975)
    assert widening_for(count) == pytest.approx(expected, rel=0.005)


def test_order_of_trials_and_names_changes_no_metric():
    rng = np.random.default_rng(0)
    scores, labels, speakers = pairs(rng)
    scores, order = scores.round(1), rng.permutation(len(labels))
    renamed = TrialSpeakers(NAMES[::-1], 39 - speakers.of_model, 39 - speakers.of_test)
    again = summarise(scores[order], labels[order], speakers=renamed.among(order))
    assert again == summarise(scores, labels, speakers=speakers)
    assert again["eer_low_pct"] < again["eer_pct"] < again["eer_high_pct"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"speakers": 4}, "there are 4"), ({"separation": 50}, "every replicate gives the same")],
)
def test_no_false_precision(options, reason):
    scores, labels, speakers = pairs(np.random.default_rng(0), **options)
    row = summarise(scores, labels, speakers=speakers)
    assert row["eer_pct"] is not None
    assert row["eer_low_pct"] is row["eer_high_pct"] is None
    assert reason in row["note"]


def test_misidentified_tests_count_in_osie_and_dir_but_not_in_the_eer():
    row = summarise(np.array([2.0, 4, 5, 0, 1, 3, 6, 9]), np.array([1, 1, 1, 0, 0, 0, 0, -1]))
    assert row["eer_pct"] == pytest.approx(100 / 3)
    assert (row["osie_pct"], row["n_target"], row["dir_at_fpr10_pct"]) == (25, 3, 0)


def test_no_rate_is_made_up_for_missing_trials():
    with pytest.warns(ScorenormWarning, match="all 2 tests"):
        row = summarise(np.arange(3.0), np.array([-1, -1, 0]))
    assert (row["eer_pct"], row["osie_pct"], row["dir_at_fpr1_pct"]) == (None, 100, 0)
    with pytest.raises(ScorenormError, match="no non-target"):
        summarise(np.arange(3.0), np.ones(3, int))

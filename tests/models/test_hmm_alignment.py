from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from phone_models import as_hmmlearn, dense_chain, random_models, random_words, speak
from scipy.special import logsumexp
from scipy.stats import norm

from scorenorm.errors import ScorenormError
from scorenorm.models.hmm.bank import HmmBank
from scorenorm.models.hmm.sentence import Sentence
from scorenorm.models.hmm.statistics import Statistics
from scorenorm.models.hmm.trellis import forward_backward


def log_emissions(models, frames, states):
    densities = norm.logpdf(
        frames[:, None, None], models.means[states], np.sqrt(models.variances[states])
    )
    return logsumexp(densities.sum(axis=3), b=models.weights[states], axis=2)


def every_path(models, frames, sentence):
    """All complete paths, and each frame's score on each."""
    start, moves = dense_chain(models.stay, sentence.states)
    paths = [[at] for at in np.flatnonzero(start)]
    for _ in frames[1:]:
        paths = [[*path, at] for path in paths for at in np.flatnonzero(moves[path[-1]])]
    paths = np.array([path for path in paths if len(start) - path[-1] in (1, 4)])
    entries = np.column_stack([start[paths[:, 0]], moves[paths[:, :-1], paths[:, 1:]]])
    emitted = log_emissions(models, frames, sentence.states)
    return paths, np.log(entries) + emitted[np.arange(len(frames)), paths]


def posteriors_of(models, frames, sentence):
    ((emissions, arcs),) = HmmBank.of(models).trellises(frames, sentence, [0])
    return forward_backward(emissions[0], sentence.rows, arcs[0])


@given(st.integers(0, 10**6), st.integers(6, 11), st.sampled_from(["AA B", "K K", "S"]))
def test_both_decoders_match_brute_force(seed, length, text):
    rng = np.random.default_rng(seed)
    models, sentence = random_models(rng), Sentence.of([(phone,) for phone in text.split()])
    frames = rng.normal(0, 2, (length, 3))
    paths, scores = every_path(models, frames, sentence)
    totals, positions = scores.sum(axis=1), len(sentence.states)

    best = totals.argmax()
    (sums,), (counts,) = HmmBank.of(models).align(frames, sentence, [0])
    assert counts.tolist() == np.bincount(paths[best], minlength=positions).tolist()
    assert sums == pytest.approx(np.bincount(paths[best], scores[best], positions), abs=1e-3)

    total, posteriors, loops = posteriors_of(models, frames, sentence)
    shares = np.exp(totals - logsumexp(totals))
    inside = sentence.rows[paths][:, None] == np.arange(len(posteriors))[:, None]
    stayed = inside[:, :, 1:] & (paths[:, 1:] == paths[:, :-1])[:, None]
    assert total == pytest.approx(logsumexp(totals), abs=1e-3)
    assert posteriors == pytest.approx(np.tensordot(shares, inside, 1), abs=1e-3)
    assert loops == pytest.approx(shares @ stayed.sum(axis=2), abs=1e-3)


@given(st.integers(1, 9), st.integers(1, 40), st.integers(3, 150), st.booleans())
def test_emissions_are_exact_for_any_count_of_gaussians_models_and_frames(
    gaussians, count, length, own_variances
):
    rng = np.random.default_rng(length)
    prior, sentence = random_models(rng, gaussians), Sentence.of([("S",)])
    other = random_models(rng, gaussians)
    speakers = [prior, other if own_variances else replace(other, variances=prior.variances)]
    bank = HmmBank(prior, 2, own_variances=own_variances)
    for index, models in enumerate(speakers):
        bank.put(index, models)
    frames, chosen = rng.normal(0, 2, (length, 3)), rng.integers(2, size=count)
    ours = np.concatenate([emissions for emissions, _ in bank.trellises(frames, sentence, chosen)])
    expected = np.array([log_emissions(models, frames, sentence.distinct).T for models in speakers])
    np.testing.assert_allclose(ours, expected[chosen], atol=1e-4, rtol=1e-6)


def test_both_decoders_match_hmmlearn():
    rng = np.random.default_rng(0)
    models = random_models(rng, gaussians=4, dimensions=13, spread=1)
    (frames, sentence), _ = speak(rng, models, random_words(rng, 5))
    hmm = as_hmmlearn(models, sentence)
    # hmmlearn lets a path end anywhere, so the last frame leaves no doubt.
    frames[-1] = models.means[-1, 0] * 3

    score, path = hmm.decode(frames)
    (sums,), (counts,) = HmmBank.of(models).align(frames, sentence, [0])
    assert counts.tolist() == np.bincount(path, minlength=len(counts)).tolist()
    assert sums.sum() == pytest.approx(score, abs=1e-2)

    likelihood, by_position = hmm.score_samples(frames)
    total, posteriors, _ = posteriors_of(models, frames, sentence)
    assert total == pytest.approx(likelihood, abs=1e-2)
    expected = np.eye(len(posteriors))[sentence.rows].T @ by_position[:, :-1].T
    assert posteriors == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("gaussians", "offset"), [(1, 0), (8, 9999), (80, 0)])
def test_stacked_models_keep_their_own_accurate_emissions(gaussians, offset):
    rng = np.random.default_rng(1)
    prior = random_models(rng, gaussians, 39, spread=0.5)
    prior = replace(prior, means=prior.means + offset)
    (frames, sentence), _ = speak(rng, prior, random_words(rng, 1))
    speakers = [replace(prior, means=prior.means + rng.normal(0, 0.3, 39)) for _ in range(35)]
    bank = HmmBank(prior, len(speakers))
    for index, models in enumerate(speakers):
        bank.put(index, models)
    chosen = rng.permutation(len(speakers))
    emissions = np.concatenate([group for group, _ in bank.trellises(frames, sentence, chosen)])
    _, counts = bank.align(frames, sentence, chosen)
    for at in (0, -1):
        own = speakers[chosen[at]]
        assert emissions[at] == pytest.approx(
            log_emissions(own, frames, sentence.distinct).T, abs=1e-4
        )
        assert counts[at].tolist() == HmmBank.of(own).align(frames, sentence, [0])[1][0].tolist()


def test_statistics_account_for_every_frame():
    rng = np.random.default_rng(2)
    models = random_models(rng)
    spoken, _ = speak(rng, models, random_words(rng))
    statistics = Statistics.of(models, [spoken])
    assert statistics.counts.sum() == pytest.approx(len(spoken.frames), rel=1e-3)
    totals = statistics.offsets_from(np.zeros(3)).sum(axis=(0, 1))
    assert totals == pytest.approx(spoken.frames.sum(axis=0), abs=0.05)


def test_too_few_frames_and_too_many_models_are_refused():
    models = random_models(np.random.default_rng(3))
    with pytest.raises(ScorenormError, match="5 frames are too few for a text of 6 states"):
        HmmBank.of(models).align(np.zeros((5, 3)), Sentence.of([("G", "OW")]), [0])
    with pytest.raises(ScorenormError, match="1,000,000 models with 2 Gaussians"):
        HmmBank(models, 1_000_000)

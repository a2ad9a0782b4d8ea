from dataclasses import replace

import numpy as np
import pytest
from phone_models import random_models, random_words, speak

from scorenorm.corpora.lexicon import PHONES
from scorenorm.corpora.manifest import PhoneLabel
from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.models.hmm.adapt import Adapter
from scorenorm.models.hmm.bank import HmmBank
from scorenorm.models.hmm.mllr import RegressionTree
from scorenorm.models.hmm.phones import FIRST_STATE, SPEECH_STATES
from scorenorm.models.hmm.sentence import Sentence
from scorenorm.models.hmm.statistics import Statistics, TranscribedFrames
from scorenorm.models.hmm.train import labelled_path, train_phones


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def corpus(rng, models, utterances, phones=PHONES):
    said = [speak(rng, models, random_words(rng, phones=phones)) for _ in range(utterances)]
    return [spoken for spoken, _ in said], [states for _, states in said]


def transformed(means, rng):
    dimensions = means.shape[-1]
    linear = np.eye(dimensions) + rng.normal(0, 0.05, (dimensions, dimensions))
    matrix = np.column_stack([rng.normal(0, 0.5, dimensions), linear])
    return means @ linear.T + matrix[:, 0], matrix


def test_a_flat_start_finds_the_phones(rng):
    true = random_models(rng, gaussians=1, dimensions=8)
    speech, paths = corpus(rng, true, 300)
    bank = HmmBank.of(train_phones(speech, 1))
    found = [np.repeat(s.states, bank.align(x, s, [0])[1][0].astype(int)) for x, s in speech]
    assert np.mean(np.concatenate(found) // 3 == np.concatenate(paths) // 3) > 0.95


def test_splitting_from_labels_recovers_the_mixtures(rng):
    true = random_models(rng, gaussians=2, dimensions=8)
    speech, paths = corpus(rng, true, 600)
    models = train_phones(speech, 3, labelled=paths)
    assert models.weights.sum(axis=1) == pytest.approx(1)
    assert models.weights.shape == (120, 3)
    misses = np.linalg.norm(models.means[:, None] - true.means[:, :, None], axis=3).min(axis=2)
    assert np.median(misses) < 0.5
    assert np.abs(models.stay - true.stay).mean() < 0.03


def test_unheard_phones_and_identical_frames_leave_finite_models():
    speech = [TranscribedFrames(np.zeros((600, 3), np.float32), Sentence.of([("G", "OW")]))] * 2
    with pytest.warns(ScorenormWarning, match="lacks the phones 'AA'"):
        models = train_phones(speech, 4)
    sums, _ = HmmBank.of(models).align(np.ones((9, 3)), Sentence.of([("ZH",)]), [0])
    assert np.isfinite(sums).all()
    for adaptation in ("mllr", "baum_welch", "map", "mllr_map"):
        adapter = Adapter(models, adaptation, regression_classes=32, relevance=16)
        assert np.isfinite(adapter.models(adapter.enrol(speech)).means).all()
    with pytest.raises(ScorenormError, match=r"1,200 frames .* 9,600 Gaussians"):
        train_phones(speech, 80)


def test_labels_give_each_frames_state():
    labels = [PhoneLabel(1, 4, "G"), PhoneLabel(4, 5, "SIL"), PhoneLabel(5, 11, "OW")]
    g, ow, silence = (FIRST_STATE[phone] for phone in ("G", "OW", "SIL"))
    path = labelled_path(labels, np.array([0.5, 1.5, 2.5, 3.5, 4.1, 6.5, 7.5, 10.5, 11.5]))
    assert path.tolist() == [silence + 1, g, g + 1, g + 2, silence, ow, ow + 1, ow + 2, silence + 1]


def test_mllr_recovers_a_known_transform_from_speech(rng):
    prior = random_models(rng, dimensions=6)
    means, matrix = transformed(prior.means, rng)
    means[SPEECH_STATES:] = prior.means[SPEECH_STATES:]
    speech, _ = corpus(rng, replace(prior, means=means), 100)
    stored = Adapter(prior, "mllr", iterations=3).enrol(speech)
    assert set(stored) == {"matrices", "of_class"}
    assert stored["matrices"][0] == pytest.approx(matrix, abs=0.04)


def test_each_class_gets_its_own_transform_or_its_parents(rng):
    prior = random_models(rng, gaussians=4)
    tree = RegressionTree(prior, 4)
    members = [tree.members[leaf] for leaf in tree.leaves]
    assert sorted(np.concatenate(members)) == list(range(SPEECH_STATES * 4))
    means = prior.means.copy()
    for own in members:
        means.reshape(-1, 3)[own], _ = transformed(prior.means.reshape(-1, 3)[own], rng)
    counts = rng.uniform(5, 9, prior.weights.shape)

    def estimate(tree, class_frames):
        offsets = counts[..., None] * (means - prior.means)
        return tree.estimate(counts, offsets, class_frames=class_frames)

    assert tree.apply(estimate(tree, 100)) == pytest.approx(means, abs=1e-3)
    assert estimate(tree, 1e6).matrices == pytest.approx(
        estimate(RegressionTree(prior, 1), 0).matrices
    )
    # The last two leaves are siblings: with one silent, their parent is estimated on the other.
    counts.reshape(-1)[members[-1]] = 0
    matrices, of_class = estimate(tree, 100)
    assert matrices[of_class[-1]] == pytest.approx(matrices[of_class[-2]])
    assert not np.allclose(matrices[of_class[-1]], matrices[of_class[0]], atol=0.01)


def test_mllr_is_weighted_least_squares_and_shrinks_to_the_identity(rng):
    prior = random_models(rng)
    counts, offsets = rng.uniform(1, 9, (120, 2)), rng.normal(0, 3, (120, 2, 3))
    tree = RegressionTree(prior, 1)
    (matrix,), _ = tree.estimate(counts, offsets, class_frames=0)
    inputs = np.column_stack([np.ones(234), prior.means[:117].reshape(-1, 3)])
    for d in range(3):
        roots = np.sqrt(counts / prior.variances[..., d])[:117].ravel()
        targets = (prior.means[..., d] + offsets[..., d] / counts)[:117].ravel()
        row = np.linalg.lstsq(inputs * roots[:, None], targets * roots)[0]
        assert matrix[d] == pytest.approx(row, abs=1e-5)
    shrunk = tree.estimate(counts, offsets, class_frames=0, shrinkage=1e9)
    assert tree.apply(shrunk) == pytest.approx(prior.means, abs=1e-5)


def test_map_and_baum_welch_by_hand(rng):
    prior, g = random_models(rng, gaussians=1, dimensions=2), FIRST_STATE["G"]
    # Three frames for three states leave one path.
    frames = rng.normal(0, 2, (40, 3, 2)).astype(np.float32)
    speech = [TranscribedFrames(own, Sentence.of([("G",)])) for own in frames]
    adapter = Adapter(prior, "map", relevance=10)
    expected = (frames.sum(axis=0) + 10 * prior.means[g : g + 3, 0]) / 50
    means = adapter.models(adapter.enrol(speech)).means
    assert means[g : g + 3, 0] == pytest.approx(expected, abs=1e-4)
    models = Adapter(prior, "baum_welch").enrol(speech)
    assert models["means"][g : g + 3, 0] == pytest.approx(frames.mean(axis=0), abs=1e-4)
    assert models["variances"][g : g + 3, 0] == pytest.approx(frames.var(axis=0), abs=1e-3)


@pytest.mark.parametrize("adaptation", ["mllr", "baum_welch", "map", "mllr_map"])
def test_adaptation_fits_the_speaker_and_spares_silence_and_unseen_phones(rng, adaptation):
    prior = random_models(rng, dimensions=6)
    speaker = replace(prior, means=transformed(prior.means, rng)[0])
    speech, _ = corpus(rng, speaker, 30, phones=PHONES[:5])
    adapter = Adapter(prior, adaptation, iterations=2, relevance=4, shrinkage=100)
    models = adapter.models(adapter.enrol(speech))

    def misfit(models):
        statistics = Statistics.of(models, speech)
        return np.abs(statistics.first[:15]).sum()

    assert misfit(models) < misfit(prior) / 2
    kept = slice(SPEECH_STATES if "mllr" in adaptation else 15, None)
    for name, values in vars(models).items():
        assert np.array_equal(values[kept], getattr(prior, name)[kept])

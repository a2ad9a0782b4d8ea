"""Made-up phone models, speech drawn from them, and hmmlearn's view of a sentence."""

import numpy as np
from hmmlearn.hmm import GMMHMM

from scorenorm.corpora.lexicon import PHONES
from scorenorm.models.hmm.phones import STATES, PhoneModels
from scorenorm.models.hmm.sentence import Sentence
from scorenorm.models.hmm.statistics import TranscribedFrames


def random_models(rng, gaussians=2, dimensions=3, spread=2.0):
    shape = STATES, gaussians, dimensions
    return PhoneModels(
        weights=rng.dirichlet(np.full(gaussians, 5), STATES),
        means=rng.normal(0, spread, shape),
        variances=rng.uniform(0.5, 1.5, shape),
        stay=rng.uniform(0.5, 0.8, STATES),
    )


def random_words(rng, words=3, phones=PHONES):
    return [tuple(rng.choice(phones, 3).tolist()) for _ in range(words)]


def speak(rng, models, words):
    """An utterance with every pause, and each frame's state."""
    sentence = Sentence.of(words)
    states = np.repeat(sentence.states, rng.geometric(1 - models.stay[sentence.states]))
    picks = (rng.random((len(states), 1)) > models.weights[states].cumsum(axis=1)).sum(axis=1)
    frames = rng.normal(models.means[states, picks], np.sqrt(models.variances[states, picks]))
    return TranscribedFrames(frames.astype(np.float32), sentence), states


def dense_chain(stay, states):
    """Start and transition probabilities, built apart from `Sentence.transitions`."""
    size, pause = len(states), states[0]
    start, moves = np.zeros(size), np.diag(stay[states])
    start[[0, 3]] = 0.5
    for at in range(size - 1):
        leave = 1 - stay[states[at]]
        moves[at, at + 1] = leave / 2 if states[at + 1] == pause else leave
        if states[at + 1] == pause and at + 4 < size:
            moves[at, at + 4] = leave / 2
    return start, moves


def as_hmmlearn(models, sentence):
    """What leaves the sentence goes to one more state, which no frame fits."""
    start, moves = dense_chain(models.stay, sentence.states)
    states = [*sentence.states, 0]
    hmm = GMMHMM(len(states), n_mix=models.weights.shape[1], covariance_type="diag")
    hmm.startprob_, hmm.transmat_ = np.append(start, 0), np.pad(moves, (0, 1))
    hmm.transmat_[:, -1] = np.maximum(1 - hmm.transmat_.sum(axis=1), 0)
    hmm.weights_, hmm.covars_ = models.weights[states], models.variances[states]
    hmm.means_ = models.means[states]
    hmm.means_[-1] += 1e3
    return hmm

"""Turns a user's score file into the scores, labels and speakers that the metrics need."""

from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Vector
from scorenorm.errors import ScorenormError, warn
from scorenorm.formats.pairs import pair_keys
from scorenorm.formats.scores import read_scores
from scorenorm.formats.trials import TrialList, read_trials
from scorenorm.metrics.bootstrap import TrialSpeakers
from scorenorm.protocols import listed
from scorenorm.scores import MISIDENTIFIED, NONTARGET, TARGET, Decisions


class LabelledScores(NamedTuple):
    name: str
    trials: TrialList  # without ids for compute-eer's `score label`
    score: Vector
    label: Indices


def labelled_scores(
    path: str, key: str | None, *, columns: str | None, key_columns: str | None
) -> LabelledScores:
    """The scores of the key's trials or, without a key, of every line in the score file."""
    scores = read_scores(path, columns=columns, option="--columns")
    if key is None:
        if scores.label is None:
            raise ScorenormError(
                f"{scores.name}: no column says which trials are targets. Add `--key TRIALS`, or "
                "name the label column with `--columns`."
            )
        listed.require_both_classes(scores.label != NONTARGET, scores.name)
        trials = TrialList(scores.model_ids, scores.test_ids, scores.model, scores.test, None)
        return LabelledScores(scores.name, trials, scores.score, scores.label)
    trials = read_trials(key, columns=key_columns, option="--key-columns")
    assert trials.target is not None
    listed.require_both_classes(trials.target, key)
    rows = scores.rows_of(trials.model_ids, trials.test_ids, trials.model, trials.test)
    label = trials.target.astype(np.int8)
    if scores.label is not None and (differ := np.count_nonzero(scores.label[rows] != label)):
        warn(f"{scores.name}: {differ:,} labels differ from those in {key}, which are used.")
    keys = pair_keys(scores.model, scores.test)
    if len(keys) > len(rows) and (extra := np.isin(keys, keys[rows], invert=True).sum()):
        warn(f"{scores.name}: {extra:,} scores are not in {key}, and are left out.")
    return LabelledScores(scores.name, trials, scores.score[rows], label)


def winners_of(labelled: LabelledScores) -> LabelledScores:
    """Keep each test's best-scoring model, if the file has every model's score on every test."""
    trials, label = labelled.trials, labelled.label
    if not trials.test_ids or len(trials.test_ids) == len(trials.test):
        return labelled
    shape = len(trials.test_ids), len(trials.model_ids)
    watchlist = np.full(shape if shape[0] * shape[1] <= len(label) else (1, 1), np.nan)
    if watchlist.shape == shape:
        watchlist[trials.test, trials.model] = labelled.score
    if np.isnan(watchlist).any() or (label == MISIDENTIFIED).any():
        raise ScorenormError(
            f"{labelled.name}: it has {len(label):,} scores of {shape[0]:,} tests and {shape[1]:,} "
            "models. An open set needs one row per test, its winner, or every model's score on "
            "every test, labelled target or nontarget."
        )
    winners = Decisions.of_best(
        watchlist, trials.model[label == TARGET], trials.test[label == TARGET]
    )
    pairs = trials._replace(model=winners.model, test=winners.test, target=None)
    return LabelledScores(labelled.name, pairs, winners.score, winners.label)


def speakers_of(
    labelled: LabelledScores, speakers: str | None, enrolment: str | None, open_set: bool
) -> TrialSpeakers | None:
    """Each trial's speakers, for the bootstrap. None if they cannot be known."""
    trials, target = labelled.trials, labelled.label == TARGET
    if not trials.model_ids and speakers is not None:
        raise ScorenormError(
            f"{labelled.name}: it has no ids to look up in {speakers}. "
            "Write `model test score label`, or leave `--speakers` out."
        )
    # An unknown speaker has no target trials, so nothing else shows which tests are theirs.
    if not trials.model_ids or (open_set and speakers is None):
        return None
    utterances = listed.enrolment_of(trials, enrolment)
    models, tests = listed.sides_from_labels(trials, target, utterances, speakers)
    listed.require_labels_fit_speakers(trials, target, models, tests, labelled.name)
    return TrialSpeakers.of_sides(models.speakers, tests.speakers, trials.model, trials.test)

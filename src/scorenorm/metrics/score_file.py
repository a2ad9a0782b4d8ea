"""Turns a user's score file into the scores, labels and speakers that the metrics need."""

import os
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Mask, Vector
from scorenorm.errors import ScorenormError, warn
from scorenorm.formats.columns import UnclearColumnsError
from scorenorm.formats.enrolment import read_enrolment
from scorenorm.formats.ids import locate, positions
from scorenorm.formats.layouts import APPLY, MATRIX
from scorenorm.formats.names import canonical
from scorenorm.formats.pairs import matching, pair_keys
from scorenorm.formats.scores import ScoreList, read_scores
from scorenorm.formats.text import joined_paths
from scorenorm.formats.trials import TrialList, read_trials
from scorenorm.metrics.bootstrap import TrialSpeakers
from scorenorm.protocols import listed
from scorenorm.protocols.trials import Side
from scorenorm.scores import MISIDENTIFIED, NONTARGET, TARGET, Decisions


class LabelledScores(NamedTuple):
    name: str
    trials: TrialList  # without ids for compute-eer's `score label`
    score: Vector
    label: Indices
    sides: tuple[Side, Side] | None = None  # models and tests, once their speakers are known
    llr: Vector | None = None  # natural log-likelihood ratios, if the file names any ratios


def labelled_scores(
    path: str,
    key: str | None,
    *,
    columns: str | None,
    key_columns: str | None,
    speakers: str | None = None,
    enrolment: str | None = None,
    open_set: bool = False,
    one_class: bool = False,
    exact_names: bool = False,
    details: Sequence[str] = (),
) -> LabelledScores:
    """Scores with labels from the key, else from their own file, else from the speakers.

    With `one_class`, they may be all targets or all non-targets. `details` are further columns of
    the key to read.
    """
    if key is None:
        remedy = "" if speakers else "Add `--key TRIALS` or `--speakers UTT2SPK`"
        scores = read_scores(path, columns=columns, option="--columns", need_labels=remedy)
    else:
        scores, key_trials = _read_with_key(path, key, columns, key_columns, details)
    if not exact_names:
        listed.refuse_near_misses_in(key_trials.speakers if key else scores.speakers, key or path)
    if (
        open_set
        and columns is None
        and len(scores.model_ids) == len(scores.score) > len(scores.test_ids) > 1
    ):
        # Only a test can be in one row each, so the file lists `test score winner`.
        ids, rows = (scores.test_ids, scores.model_ids), (scores.test, scores.model)
        scores = ScoreList(scores.name, *ids, *rows, scores.score, scores.label, llr=scores.llr)
    if len(scores.score) > 4 and all(
        np.isin(s, (-1, 0, 1)).all() for s in (scores.score[:99], scores.score)
    ):
        warn(f"{scores.name}: the scores are only 1 and 0 or -1, like labels. Check `--columns`.")
    if key is not None:
        if not one_class:
            assert key_trials.target is not None
            listed.require_both_classes(key_trials.target, key)
        return _labelled_by_key(scores, key_trials, key, open_set)
    trials = TrialList(*scores[1:5], None, scores.speakers)
    if scores.label is None:
        assert speakers is not None
        found = _labelled_by_speakers(scores, trials, speakers, enrolment, open_set, exact_names)
        if not one_class:
            place = f"{scores.name}, labelled by {speakers}"
            listed.require_both_classes(found.label != NONTARGET, place)
        return found
    if one_class and len(np.unique(scores.label != NONTARGET)) == 1:
        return LabelledScores(scores.name, trials, scores.score, scores.label, llr=scores.llr)
    listed.require_both_classes(scores.label != NONTARGET, scores.name)
    sparse = slice(None, None, len(scores.score) // 1000 + 1)
    if all(_separated(scores.score[rows], scores.label[rows]) for rows in (sparse, slice(None))):
        warn(
            f"{scores.name}: one threshold on the scores gives every label. If the labels are the "
            "system's own decisions, the EER of 0 means nothing: give the truth with `--key`."
        )
    return LabelledScores(scores.name, trials, scores.score, scores.label, llr=scores.llr)


def scores_by_class(
    targets: str | None, nontargets: str | None, columns: str | None
) -> LabelledScores:
    """The scores of files of target trials and of non-target trials. A lone file keeps its ids."""
    parts, labels, llrs = [], [], []
    for paths, label in (targets, TARGET), (nontargets, NONTARGET):
        for path in joined_paths(paths) if paths else []:
            scores = read_scores(path, columns=columns, option="--columns")
            if scores.label is not None and (scores.label != label).any():
                raise ScorenormError(
                    f"{scores.name}: it has labels of its own, and not all of them are "
                    f"{'target' if label == TARGET else 'nontarget'}. Give it as the score file."
                )
            parts.append(scores.score)
            llrs += [] if scores.llr is None else [scores.llr]
            labels.append(np.full(len(scores.score), label, np.int8))
    if len(parts) == 1:
        trials = TrialList(*scores[1:5], None, scores.speakers)
        return LabelledScores(scores.name, trials, scores.score, labels[0], llr=scores.llr)
    no_ids = TrialList([], [], np.empty(0, np.int32), np.empty(0, np.int32), None)
    llr = np.concatenate(llrs) if len(llrs) == len(parts) else None
    joined = np.concatenate(parts), np.concatenate(labels)
    return LabelledScores(targets or scores.name, no_ids, *joined, llr=llr)


def _read_with_key(
    path: str, key: str, columns: str | None, key_columns: str | None, details: Sequence[str]
) -> tuple[ScoreList, TrialList]:
    """Where numeric ids leave one file's columns unclear, the other file's trials settle them."""
    scores_of = partial(read_scores, path, columns=columns, option="--columns")
    trials_of = partial(
        read_trials, key, columns=key_columns, option="--key-columns", details=details
    )
    try:
        scores = scores_of()
    except UnclearColumnsError:
        if not os.path.isfile(path):
            raise
        trials = trials_of()
        return scores_of(match=matching(*trials[:4])), trials
    return scores, trials_of(match=matching(*scores[1:5]))


def _labelled_by_key(
    scores: ScoreList, trials: TrialList, key: str, open_set: bool
) -> LabelledScores:
    assert trials.target is not None
    label: Indices = trials.target.astype(np.int8)
    if scores.is_bare:
        rows = scores.rows_in_order(len(label), trials.spoof_rows)
        return LabelledScores(scores.name, trials, scores.score[rows], label)
    if open_set and len(scores.test_ids) == len(scores.score) and len(trials.test_ids) < len(label):
        # The scores are the winners', and the key lists every model with every test.
        rows = locate(trials.test_ids, scores.test_ids, what="score", path=scores.name)
        model = locate(scores.model_ids, trials.model_ids, what="trial", path=key)[
            scores.model[rows]
        ]
        winners = trials._replace(model=model, test=np.arange(len(rows)), target=None)
        true_pairs = trials.model[trials.target], trials.test[trials.target]
        right = np.isin(pair_keys(model, winners.test), pair_keys(*true_pairs))
        label = _open_set_labels(right, np.isin(winners.test, true_pairs[1]))
    else:
        winners, rows = trials, scores.rows_of(*trials[:4])
    if scores.label is not None and (differ := np.count_nonzero(scores.label[rows] != label)):
        warn(f"{scores.name}: {differ:,} labels differ from those in {key}, which are used.")
    keys = pair_keys(scores.model, scores.test)
    if len(keys) > len(rows) and (extra := np.isin(keys, keys[rows], invert=True).sum()):
        warn(f"{scores.name}: {extra:,} scores are not in {key}, and are left out.")
    llr = None if scores.llr is None else scores.llr[rows]
    return LabelledScores(scores.name, winners, scores.score[rows], label, llr=llr)


def _labelled_by_speakers(
    scores: ScoreList,
    trials: TrialList,
    speakers: str,
    enrolment: str | None,
    open_set: bool,
    exact_names: bool,
) -> LabelledScores:
    _require_ids(scores.name, trials, speakers)
    count = len(scores.score)
    winners_only = open_set and len(trials.test_ids) == count
    utterances = read_enrolment(enrolment) if enrolment else {}
    if winners_only:  # a model that never wins is still enrolled
        never = sorted(utterances.keys() - map(canonical, trials.model_ids))
        trials = trials._replace(model_ids=[*trials.model_ids, *never])
    if enrolment:
        utterances = listed.enrolment_in(utterances, trials.model_ids, enrolment, exact_names)
    watchlist = winners_only and scores.layout == APPLY  # a bundle names its speakers
    models, tests = listed.sides_from_labels(
        trials, None, utterances, speakers, named_by_speaker=watchlist, exact_names=exact_names
    )
    same = listed.same_speaker(trials, models, tests)
    label: Indices = same.astype(np.int8)
    if scores.layout == MATRIX and not open_set:
        rows = _distinct_pairs(scores, same)
        trials = trials._replace(model=trials.model[rows], test=trials.test[rows])
        scores, label = scores._replace(score=scores.score[rows]), label[rows]
    fewer, more = sorted(map(len, (trials.model_ids, trials.test_ids)))
    if winners_only:
        enrolled = positions(tests.speakers, models.speakers) >= 0
        label = _open_set_labels(same, enrolled[trials.test])
        if not enrolment:
            warn(
                f"{scores.name}: the {len(models):,} models that win a test are taken to be all "
                "that are enrolled. If there are more, list them all with `--enrolment`."
            )
    elif more == count >= 2 * fewer > 2:
        warn(
            f"{scores.name}: with one row per id, this may be a list of verification trials or of "
            "each test's winner. It is read as the first; for the second, add `--open-set`."
        )
    listed.warn_of_self_trials(trials, scores.name)
    return LabelledScores(scores.name, trials, scores.score, label, (models, tests), scores.llr)


def _distinct_pairs(matrix: ScoreList, target: Mask) -> Mask:
    """Of utterances against utterances: none against itself, and a symmetric pair only once."""
    model = positions(matrix.model_ids, matrix.test_ids)[matrix.model]  # numbered as the tests
    if not (target & (model != matrix.test)).any():  # then the ids name speakers
        return np.ones(len(target), bool)
    if {*matrix.model_ids} == {*matrix.test_ids}:
        square = np.zeros((len(matrix.test_ids),) * 2)
        square[model, matrix.test] = matrix.score
        if np.allclose(square, square.T, 1e-5, 2e-5):
            return model < matrix.test
    return model != matrix.test


def _open_set_labels(right: Mask, enrolled: Mask) -> Indices:
    return np.select([right, enrolled], [TARGET, MISIDENTIFIED], NONTARGET).astype(np.int8)


def _separated(score: Vector, label: Indices) -> bool:
    lowest = score.min(where=label == TARGET, initial=np.inf)
    return bool(lowest >= score.max(where=label == NONTARGET, initial=-np.inf))


def _require_ids(name: str, trials: TrialList, path: str) -> None:
    if not trials.model_ids:
        raise ScorenormError(
            f"{name}: it has no ids to look up in {path}. Write `model test score`, or give the "
            "trials with `--key` if it has one score per line."
        )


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
    won = np.flatnonzero(trials.model == winners.model[trials.test])
    rows = won[np.unique(trials.test[won], return_index=True)[1]]
    llr = None if labelled.llr is None else labelled.llr[rows]
    return labelled._replace(trials=pairs, score=winners.score, label=winners.label, llr=llr)


def with_sides(
    labelled: LabelledScores, speakers: str | None, enrolment: str | None, open_set: bool
) -> LabelledScores:
    """With the speakers of its models and tests, if they can be known."""
    trials, target = labelled.trials, labelled.label == TARGET
    if path := speakers or enrolment:
        _require_ids(labelled.name, trials, path)
    if labelled.sides:
        return labelled
    utterances = listed.enrolment_of(trials, enrolment, exact_names=True)  # scored already
    # An unknown speaker has no target trials, so nothing else shows which tests are theirs.
    if not trials.model_ids or (open_set and not (speakers or trials.speakers)):
        return labelled
    sides = listed.sides_from_labels(trials, target, utterances, speakers)
    listed.require_labels_fit_speakers(trials, target, *sides, labelled.name)
    return labelled._replace(sides=sides)


def speakers_of(labelled: LabelledScores) -> TrialSpeakers | None:
    """Each trial's speakers, for the bootstrap. None if they are not known."""
    if not labelled.sides:
        return None
    (models, tests), trials = labelled.sides, labelled.trials
    return TrialSpeakers.of_sides(models.speakers, tests.speakers, trials.model, trials.test)

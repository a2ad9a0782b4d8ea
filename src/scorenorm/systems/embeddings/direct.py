"""The raw scores of a user's vectors without the workflow, for `scorenorm norm`."""

from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.backends.embedded import Embedded
from scorenorm.errors import ScorenormError
from scorenorm.formats.pairs import pair_keys
from scorenorm.formats.trials import TrialList, read_trials
from scorenorm.norms.plugin_input import PluginInput
from scorenorm.protocols.gallery import open_set_of
from scorenorm.protocols.listed import enrolment_of
from scorenorm.protocols.trials import Side
from scorenorm.scores import Decisions, RawScores
from scorenorm.systems.embeddings.groups import VectorSet
from scorenorm.systems.embeddings.training import BackendSettings, make_backend
from scorenorm.systems.embeddings.vectors import CohortSettings, embed


class DirectSettings(NamedTuple):
    vectors: str
    vector_ids: str | None
    backend: BackendSettings
    cohort: CohortSettings
    exact_names: bool = False

    def embed(self, models: Side, tests: Side, pairs: tuple[Indices, Indices] | None) -> Embedded:
        trained = make_backend(self.backend)  # first, so that its vectors are freed by now
        file = VectorSet.read(self.vectors, self.vector_ids)
        return embed(file, models, tests, pairs=pairs, trained=trained, settings=self.cohort)[0]


class DirectScores(NamedTuple):
    model_ids: list[str]
    test_ids: list[str]
    raw: RawScores  # its decisions carry no labels, so that no plug-in can read them
    labels: Indices
    labelled: bool
    sides: tuple[Side, Side]


def listed_scores(
    settings: DirectSettings, trials: str, columns: str | None, enrolment: str | None
) -> DirectScores:
    listed, models, tests = _read(trials, columns, enrolment, settings.exact_names)
    embedded = settings.embed(models, tests, pairs=(listed.model, listed.test))
    blank = np.zeros(len(listed.model), np.int8)
    scores = embedded.score_trials(listed.model, listed.test)
    raw = _raw(embedded, models, tests, Decisions(listed.model, listed.test, blank, scores))
    labels = blank if listed.target is None else listed.target.astype(np.int8)
    return DirectScores(
        models.ids, tests.ids, raw, labels, listed.target is not None, (models, tests)
    )


def winner_scores(
    settings: DirectSettings,
    gallery: str | None,
    probes: str | None,
    trials: str | None,
    columns: str | None,
    enrolment: str | None,
) -> DirectScores:
    """Each test's winner, from a gallery and probes or from a list of every pair."""
    if gallery and probes:
        lists, labelled = open_set_of(gallery, probes, exact_names=settings.exact_names), True
        models, tests, targets = lists.models, lists.tests, (lists.model, lists.test)
    else:
        listed, models, tests = _read(str(trials), columns, enrolment, settings.exact_names)
        if len(np.unique(pair_keys(listed.model, listed.test))) < len(models) * len(tests):
            raise ScorenormError(
                f"{trials}: an open set pairs each of the {len(models):,} models with each of the "
                f"{len(tests):,} tests, and this list does not. Give --gallery and --probes."
            )
        labelled = listed.target is not None
        target = np.zeros(len(listed.model), bool) if listed.target is None else listed.target
        targets = listed.model[target], listed.test[target]
    embedded = settings.embed(models, tests, pairs=None)
    watchlist, closeness = embedded.watchlist_and_closeness()
    won = Decisions.of_best(watchlist, *targets)
    decisions = Decisions(won.model, won.test, np.zeros_like(won.label), won.score.astype(float))
    raw = _raw(embedded, models, tests, decisions, watchlist, closeness)
    return DirectScores(models.ids, tests.ids, raw, won.label, labelled, (models, tests))


def _raw(
    embedded: Embedded,
    models: Side,
    tests: Side,
    decisions: Decisions,
    watchlist: Matrix | None = None,
    closeness: Matrix | None = None,
) -> RawScores:
    sides = Side(models.ids, [], [], [], []), Side(tests.ids, [], [], [], [])
    return PluginInput(
        decisions, watchlist, closeness, None, embedded.cohort, sides=sides, embedded=embedded
    )


def _read(
    trials: str, columns: str | None, enrolment: str | None, exact_names: bool
) -> tuple[TrialList, Side, Side]:
    listed = read_trials(trials, columns=columns, need_labels=False, option="--columns")
    enrolled = enrolment_of(listed, enrolment, exact_names=exact_names)
    models = Side(listed.model_ids, [], [], [], [], enrolled)
    return listed, models, Side(listed.test_ids, [], [], [], [])

"""The models and tests of a list without labels. Each stands for a speaker of its own name."""

import numpy as np

from scorenorm.errors import ScorenormError, warn
from scorenorm.formats.ids import locate
from scorenorm.formats.pairs import pair_keys
from scorenorm.formats.speakers import UtteranceInfo, read_speakerless, read_speakers
from scorenorm.formats.trials import TrialList
from scorenorm.protocols.listed import Enrolment, merged_info, side_of
from scorenorm.protocols.trials import Side, Trials


def unlabelled_sides(
    listed: TrialList, enrolment: Enrolment, table: str | None
) -> tuple[Side, Side]:
    """`table` may give durations and other columns, and must then cover every test."""
    known = {}
    if table:
        known = read_speakerless(table) or read_speakers(table, listed.test_ids)
        if known.keys().isdisjoint(listed.test_ids):
            warn(f"{table} lists none of the tests, and is not used.")
            known = {}
    if not known:
        return _bare(listed.model_ids, enrolment), _bare(listed.test_ids, {})
    locate(listed.test_ids, list(known), what="row", path=str(table))

    def of_model(model: str) -> UtteranceInfo:
        parts = enrolment.get(model, [model])
        if not all(name in known for name in parts):
            return known.get(model, UtteranceInfo(model))
        return merged_info(model, [known[name]._replace(speaker=model) for name in parts])

    return (
        side_of(listed.model_ids, list(map(of_model, listed.model_ids)), enrolment),
        side_of(listed.test_ids, [known[test] for test in listed.test_ids], {}),
    )


def unchecked_trials(
    listed: TrialList, models: Side, tests: Side, *, name: str, open_set: bool
) -> Trials:
    """Without labels no trial is a target."""
    target = np.zeros(len(listed.model), bool) if listed.target is None else listed.target
    if not open_set:
        return Trials(models, tests, listed.model, listed.test, target)
    if len(np.unique(pair_keys(listed.model, listed.test))) < len(models) * len(tests):
        raise ScorenormError(
            f"{name}: an open set pairs each of the {len(models):,} models with each of the "
            f"{len(tests):,} tests, and this list does not. Give --gallery and --probes."
        )
    return Trials(models, tests, listed.model[target], listed.test[target], target[target], True)


def _bare(ids: list[str], enrolment: Enrolment) -> Side:
    return Side(ids, ids, [""] * len(ids), [""] * len(ids), [0.0] * len(ids), enrolment)

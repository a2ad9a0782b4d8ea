"""The trials of `scorenorm norm`, which unlike an experiment's need no labels or speakers."""

import numpy as np

from scorenorm.errors import ScorenormError
from scorenorm.formats.pairs import pair_keys
from scorenorm.formats.trials import TrialList
from scorenorm.protocols.listed import Enrolment, sides_from_labels
from scorenorm.protocols.trials import Side, Trials


def trials_of(
    listed: TrialList, enrolment: Enrolment, speakers: str | None, *, name: str, open_set: bool
) -> Trials:
    """Without labels no trial is a target. `speakers` describes the sides, as in an experiment."""
    if speakers:
        models, tests = sides_from_labels(listed, listed.target, enrolment, speakers)
    else:
        models = Side(listed.model_ids, [], [], [], [], enrolment)
        tests = Side(listed.test_ids, [], [], [""] * len(listed.test_ids), [])
    target = np.zeros(len(listed.model), bool) if listed.target is None else listed.target
    if not open_set:
        return Trials(models, tests, listed.model, listed.test, target)
    if len(np.unique(pair_keys(listed.model, listed.test))) < len(models) * len(tests):
        raise ScorenormError(
            f"{name}: an open set pairs each of the {len(models):,} models with each of the "
            f"{len(tests):,} tests, and this list does not. Give --gallery and --probes."
        )
    return Trials(models, tests, listed.model[target], listed.test[target], target[target], True)

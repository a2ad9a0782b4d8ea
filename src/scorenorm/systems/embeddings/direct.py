"""The trials of `scorenorm norm`, which unlike an experiment's need no labels or speakers."""

from scorenorm.formats.trials import TrialList
from scorenorm.protocols.listed import Enrolment, sides_from_labels
from scorenorm.protocols.trials import Side, Trials
from scorenorm.protocols.unlabelled import unchecked_trials


def trials_of(
    listed: TrialList, enrolment: Enrolment, speakers: str | None, *, name: str, open_set: bool
) -> Trials:
    """Without labels no trial is a target. `speakers` describes the sides, as in an experiment."""
    if speakers:
        models, tests = sides_from_labels(listed, listed.target, enrolment, speakers)
    else:
        models = Side(listed.model_ids, [], [], [], [], enrolment)
        tests = Side(listed.test_ids, [], [], [""] * len(listed.test_ids), [])
    return unchecked_trials(listed, models, tests, name=name, open_set=open_set)

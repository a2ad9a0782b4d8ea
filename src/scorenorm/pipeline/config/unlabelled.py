"""An evaluation list without labels, which is scored as `tune_on` decides and is not measured."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from scorenorm.errors import ScorenormError
from scorenorm.formats.blocks import text_blocks
from scorenorm.formats.cells import id_with_side
from scorenorm.formats.columns import find_reading
from scorenorm.formats.rows import rows_of
from scorenorm.formats.speakers import read_speakerless, read_speakers
from scorenorm.formats.text import open_text
from scorenorm.pipeline.config.experiment import Experiment
from scorenorm.pipeline.config.problems import ConfigError, Keys, validated

_INHERITED = ("methods", "cohort_sizes", "quality")
_OF_THE_CHOICE = ("objective", "target_prior", "miss_cost", "false_alarm_cost", "false_alarm_rate")


def completed(given: dict[str, Any], keys: Keys, experiments: Mapping[str, Any]) -> dict[str, Any]:
    """An experiment's keys. If it is unlabelled they say so, and default to development's."""
    settings = validated(Experiment, given, keys)
    if settings.unlabelled and not (settings.trials and settings.tune_on):
        raise ConfigError((*keys, "unlabelled"), "this needs `trials` and `tune_on`. Add them.")
    name = settings.tune_on
    if name is None or name == keys[-1] or name not in experiments:  # refused later, if given
        return given
    if not (settings.unlabelled or _lacks_labels(settings)):
        return given
    development = validated(Experiment, experiments[name], ("experiments", name))
    if development.tune_on:
        raise ConfigError(
            (*keys, "tune_on"),
            f"`{name}` is itself tuned on `{development.tune_on}`. Name a labelled experiment "
            "that makes its own choice.",
        )
    for key in filter(given.__contains__, _OF_THE_CHOICE):
        if getattr(settings, key) != getattr(development, key):
            raise ConfigError(
                (*keys, key), f"a list without labels takes the choice of `{name}`. Set it there."
            )
    if settings.stress:
        raise ConfigError((*keys, "stress"), "a list without labels is not measured. Write `[]`.")
    inherited = {key: value for key, value in experiments[name].items() if key in _INHERITED}
    return inherited | given | {"unlabelled": True}


def _lacks_labels(settings: Experiment) -> bool:
    """Judged by the top of the list. A fault in a file is left for the job that reads it."""
    if not (path := settings.trials) or settings.corpus:
        return False
    with suppress(ScorenormError), warnings.catch_warnings(action="ignore"):
        with open_text(path) as file:
            text = next(text_blocks(file, path), "")
        columns = settings.trial_columns
        reading = find_reading(text, path, columns=columns, scored=False, option="", match=None)
        if (roles := reading.roles).keys() & {"label", "test_speaker"}:
            return False
        if not settings.speakers:
            return True
        rows = rows_of(text.split("\n")[reading.skipped_lines :], reading.separator, path)
        tests = [_test_in(cells, roles) for _, cells in rows if len(cells) > max(roles.values())]
        if not read_speakerless(settings.speakers).keys().isdisjoint(tests):
            return True
        return read_speakers(settings.speakers, tests).keys().isdisjoint(tests)
    return False


def _test_in(cells: list[str], roles: Mapping[str, int]) -> str:
    if "pair" in roles:
        return cells[roles["pair"]].partition("*")[2]
    test = cells[roles.get("test", 0)]
    return id_with_side(test, cells[roles["side"]]) if "side" in roles else test

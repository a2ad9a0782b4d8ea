"""Match each run to those of the experiment named by `tune_on`, which must share its scale."""

from pathlib import Path
from typing import Any, NamedTuple

from scorenorm.errors import ScorenormError, a_few
from scorenorm.formats.kaldi_folders import kaldi_files
from scorenorm.formats.text import PATH_JOINER, joined_paths
from scorenorm.norms.catalogue import COMBINING, METHODS, without_labels
from scorenorm.norms.families.plugin import is_plugin
from scorenorm.norms.method import BOTH_SIDES
from scorenorm.pipeline.plan.run import PlannedExperiment, Run
from scorenorm.store.jobs import Job, Plan

# Any other setting of a system must agree, so a new one is safe until it is listed here.
_EVALUATED_DATA = {"vectors", "scores"}
_MAY_DIFFER = _EVALUATED_DATA | {
    *("vector_ids", "columns", "model_cohort", "test_cohort", "model_model", "cohort_columns"),
    *("allow_overlap", "providers"),
}
_CHOICE_OF_SPEECH = {"speakers", "hours", "seconds", "cohort_speakers"}


class Counterparts(NamedTuple):
    runs: list[Run]  # the repeats of the same system and variant
    outsiders: dict[str, list[Job]]  # both sides' world and cohort, where only the data can tell
    uses_cohort: bool
    other_files: bool  # of scores or vectors


def counterparts(
    plan: Plan, run: Run, experiment: PlannedExperiment, tuning: PlannedExperiment
) -> Counterparts:
    place = f"`{tuning.name}`, named by `tune_on`,"
    alike = [
        each for each in tuning.runs if (each.system, each.variant) == (run.system, run.variant)
    ]
    if not alike:
        variant = f" with {run.variant}" if run.variant else ""
        raise ScorenormError(
            f"{place} has no system `{run.system}`{variant}. "
            "Give both experiments the same systems and sweeps."
        )
    other, catalogue = alike[0], METHODS[experiment.settings.task]
    settings = experiment.settings
    methods = [] if run.members else without_labels(settings.methods)
    missing = [method for method in methods if method not in other.normalised]
    if settings.unlabelled:  # which also takes the fits from there
        missing = [m for m in settings.methods if m not in ("none", *tuning.settings.methods)]
        methods = without_labels(settings.methods)
        if COMBINING & {*settings.methods} and settings.methods != tuning.settings.methods:
            raise ScorenormError(f"{place} fuses other methods. Remove `methods` to take its own.")
    if missing:
        remedy = "Add them there, or list only its `methods` here."
        if settings.trials and not settings.unlabelled:
            remedy += " If these trials have no real labels, set `unlabelled: true`."
        raise ScorenormError(f"{place} lacks the methods {a_few(missing)}. {remedy}")
    checkers = [each.settings.text_system for each in (experiment, tuning)]
    if run.texts and (not other.texts or (run.texts != run.raw and len(set(checkers)) > 1)):
        raise ScorenormError(
            f"{place} does not check the text in the same way. Give both experiments the same "
            "`wrong_texts` and `text_system`."
        )
    # A plug-in may use the cohort.
    uses_cohort = any(m not in catalogue or catalogue[m].needs & BOTH_SIDES for m in methods)
    uses_cohort = uses_cohort or any(map(is_plugin, experiment.settings.methods))
    ours = _scale(plan, run, experiment, uses_cohort)
    theirs = _scale(plan, other, tuning, uses_cohort)
    for key in ours | theirs:
        if _content(plan, ours.get(key)) != _content(plan, theirs.get(key)):
            raise ScorenormError(
                f"{place} has another {key} for system `{run.system}`: "
                f"{_shown(theirs.get(key))} there and {_shown(ours.get(key))} here. Their scores "
                "are not on one scale, so its threshold would not hold. Make them the same, or "
                "remove `tune_on` to use folds."
            )
    for own in experiment.runs if uses_cohort else ():
        same = (own.system, own.variant) == (run.system, run.variant)
        if same and own.cohort_draw != alike[own.repeat % len(alike)].cohort_draw:
            raise ScorenormError(
                f"{place} has another draw of the cohort of system `{run.system}` in repeat "
                f"{own.repeat}, so its threshold would not hold. Give both experiments fixed lists "
                "and the same `repeats`, or remove `repeats` here."
            )
    outsiders = {
        role: [job, getattr(other, role)]
        for role, job in _outsiders(plan, run, uses_cohort).items()
        if job != getattr(other, role)
    }
    other_files = any(
        _content(plan, run.system_settings.get(key))
        != _content(plan, other.system_settings.get(key))
        for key in _EVALUATED_DATA
    )
    return Counterparts(alike, outsiders, uses_cohort, other_files)


def _scale(plan: Plan, run: Run, owner: PlannedExperiment, uses_cohort: bool) -> dict[str, Any]:
    """All that the config says of the scale of a run's scores."""
    scale = {"`type`": run.system_settings["type"]} | {
        f"`{key}`": value
        for key, value in run.system_settings.items()
        if key not in _MAY_DIFFER and (uses_cohort or not key.startswith("cohort"))
    }
    if folders := run.system_settings.get("kaldi_backend"):  # which also hold gigabytes of vectors
        files = kaldi_files(folders, adapted=not run.system_settings["adapt"])
        scale["`kaldi_backend`"] = PATH_JOINER.join(map(str, files))
    if not _EVALUATED_DATA & run.system_settings.keys():  # the system hears the audio itself
        scale |= {"sample rate": run.sample_rate, "`lexicon`": owner.settings.lexicon}
        if augment := owner.settings.augment:
            scale |= {
                "`augment`": sorted(augment),
                "`stress_seconds`": owner.settings.stress_seconds,
            }
    for role, job in _outsiders(plan, run, uses_cohort).items():
        scale["`world`"] = owner.settings.world
        scale[f"choice of the {role}'s speech"] = {
            key: value for key, value in job.params.items() if key in _CHOICE_OF_SPEECH and value
        }
    return scale


def _outsiders(plan: Plan, run: Run, uses_cohort: bool) -> dict[str, Job]:
    """The jobs that choose the world's and the cohort's speech, if the run's scores rest on it."""
    upstream = _upstream(plan, run.raw)
    jobs = {"world": run.world, "cohort": run.cohort if uses_cohort else None}
    return {
        role: job
        for role, job in jobs.items()
        if job and job != run.protocol and job.output in upstream
    }


def _upstream(plan: Plan, job: Job) -> set[str]:
    waiting, seen = [job], set[str]()
    while waiting:
        job = waiting.pop()
        for path in set(job.input_paths(skip=job.partly_read)) - seen:
            seen.add(path)
            waiting.append(plan.jobs[path])
    return seen


def _content(plan: Plan, value: Any) -> Any:
    """A copy of a file or folder is the same setting."""
    if not isinstance(value, str):
        return value
    paths = [Path(path) for path in joined_paths(value)]
    files = [each for path in paths for each in [path, *sorted(path.glob("*"))] if each.is_file()]
    return list(map(plan.files.digest, files)) or value


def _shown(value: Any) -> str:
    return "none" if value is None else str(value)

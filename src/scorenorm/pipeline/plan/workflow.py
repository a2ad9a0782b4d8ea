"""Plan a whole config: all its jobs, and what is published under fixed names."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from scorenorm.errors import ScorenormError
from scorenorm.pipeline.config.check import Config
from scorenorm.pipeline.config.corpus import LocalCorpus
from scorenorm.pipeline.config.problems import under
from scorenorm.pipeline.plan.corpus import PlannedCorpus, plan_corpus
from scorenorm.pipeline.plan.evaluation import PlannedEvaluation, plan_evaluation
from scorenorm.pipeline.plan.experiment import (
    plan_experiment,
    plan_listings,
    plan_protocols,
    sample_rate,
    speech_of_runs,
)
from scorenorm.pipeline.plan.protocol import PlannedDraw
from scorenorm.pipeline.plan.report import plan_plots, plan_report
from scorenorm.pipeline.plan.run import PlannedExperiment
from scorenorm.pipeline.plan.search import plan_search
from scorenorm.pipeline.plan.shards import shard_count
from scorenorm.pipeline.plan.submission import plan_submission
from scorenorm.store.jobs import Job, Plan, map_inputs
from scorenorm.store.libraries import installed_version
from scorenorm.store.published import read_receipts
from scorenorm.systems.spec import AllRuns
from scorenorm.tasks.registry import TASKS

REPORT_STAGE = "scorenorm.pipeline.stages.report"


@dataclass(frozen=True)
class Workflow:
    plan: Plan
    corpora: dict[str, PlannedCorpus]
    draws: dict[str, list[PlannedDraw]]  # by experiment
    listings: dict[str, Job]  # by the path that each publishes
    results: list[Job]  # they hold the tables, the page and the plots
    scores: list[dict[str, Any]]  # where `export` finds each method's scores


def plan_workflow(config: Config) -> Workflow:
    plan = Plan(config.results / "store")
    try:
        return _plan(plan, config)
    finally:
        plan.save_caches()


def _plan(plan: Plan, config: Config) -> Workflow:
    settings = [checked.settings for checked in config.experiments.values()]
    corpora = {}
    for name in sorted({name for each in settings for name in (each.corpus, each.world) if name}):
        with under("corpora", name):
            corpora[name] = plan_corpus(plan, name, config)
    speech = {name: plan_protocols(plan, name, config, corpora) for name in config.experiments}
    draws = {name: [each.draw for each in own] for name, own in speech.items()}
    all_runs = AllRuns(speech_of_runs(config, corpora, speech))
    experiments = {}
    listings: dict[str, Job] = {}
    for name in config.experiments:
        experiments[name] = plan_experiment(plan, name, config, corpora, speech[name], all_runs)
        listings |= plan_listings(plan, experiments[name], draws[name])

    concluded, searches = [], {}
    for name, experiment in experiments.items():
        if experiment.settings.unlabelled:
            continue
        tuning = experiments.get(experiment.settings.tune_on or "")
        with under("experiments", name):
            planned = plan_evaluation(plan, experiment, tuning, seed=config.seed)
        plots_jobs = plan_plots(plan, experiment, planned, seed=config.seed)
        concluded.append((experiment, planned, plots_jobs))
        if TASKS[experiment.settings.task].hears_recordings:
            hours = corpora[experiment.settings.corpus or ""].hours
            shards = config.shards or shard_count("search", hours)
            searches[name] = plan_search(plan, experiment, planned, seed=config.seed, shards=shards)
    conclusions = {experiment.name: planned.conclusion for experiment, planned, _ in concluded}
    submitted = []
    for name, experiment in experiments.items():
        if experiment.settings.unlabelled and (other := experiment.settings.tune_on):
            with under("experiments", name):
                submitted += plan_submission(
                    plan, experiment, experiments[other], conclusions[other], config.seed
                )
    _refuse_published_inputs(plan, config, listings)
    provenance = _provenance(plan, config, corpora)
    report = plan_report(plan, concluded, provenance, [job for job, _ in submitted], searches)
    scores = [
        entry
        for experiment, planned, _ in concluded
        for entry in _score_index(experiment, planned, provenance)
    ]
    scores += [entry for _, entry in submitted]
    plots = [job for _, _, jobs in concluded for job in jobs]
    # Finished scores do not ask for these when their keys change. `clean` would then leave no copy
    # of the vectors, and a bundle would lack its model. `export` reads a submission's.
    kept = [job for job in plan.jobs.values() if job.rule in ("embed", "extractor", "submit")]
    return Workflow(plan, corpora, draws, listings, [report, *plots, *kept], scores)


def _refuse_published_inputs(plan: Plan, config: Config, listings: Iterable[str]) -> None:
    names = [
        *listings,
        *(name for each in read_receipts(config.results).values() for name in each.files),
    ]
    replaced = {os.path.realpath(config.results / name) for name in names if name.endswith(".csv")}
    inputs = {path for job in plan.jobs.values() for path in job.files}
    inputs |= {each.path for each in config.corpora.values() if isinstance(each, LocalCorpus)}
    for path in sorted(inputs):
        if os.path.realpath(path) in replaced:
            raise ScorenormError(
                f"{path} is an input, but a run replaces or removes it. Copy it out of the results "
                "folder, and name the copy."
            )


def _score_index(
    experiment: PlannedExperiment, planned: PlannedEvaluation, provenance: dict[str, Any]
) -> list[dict[str, Any]]:
    """Where `export` and `bundle` find each run."""
    shared = {
        "experiment_settings": experiment.settings.model_dump(
            exclude={"protocol", "systems"}, warnings=False
        ),
        "seed": provenance["config"]["seed"],
        "synthetic": experiment.synthetic,
        "data": provenance["data"],
        "versions": provenance["versions"],
    }
    entries = []
    of_runs = planned.normalised, planned.tunings, planned.stressed, planned.texts
    for run, methods, tuning, stressed, texts in zip(experiment.runs, *of_runs, strict=True):
        jobs = {"protocol": run.protocol, "raw": run.raw, "methods": methods, "parts": run.parts}
        jobs |= {"tuning": tuning, "conclusion": planned.conclusion, "texts": texts}
        own = {"system_settings": run.system_settings, "protocol_settings": run.protocol_settings}
        entries.append(
            {"experiment": experiment.name, "system": run.system, "variant": run.variant}
            | {"repeat": run.repeat, "provenance": shared | own}
            | map_inputs(lambda job: job.output, jobs)
        )
        entries[-1]["stressed"] = [
            {"enrol_condition": enrol, "test_condition": test}
            | map_inputs(lambda job: job.output, scored | {"parts": each.parts})
            for (enrol, test, each), scored in zip(run.stressed, stressed, strict=True)
        ]
    return entries


def _provenance(plan: Plan, config: Config, corpora: dict[str, PlannedCorpus]) -> dict[str, Any]:
    data = {f"corpus {name}": corpus.view(transcripts=True) for name, corpus in corpora.items()}
    for job in plan.jobs.values():
        data |= job.files
    stages = {job.function.partition(":")[0] for job in plan.jobs.values()} | {REPORT_STAGE}
    versions = {name: installed_version(name) for name in ("scorenorm", "snakemake")}
    versions |= plan.code.versions(set().union(*map(plan.code.libraries, stages)))
    resolved = config.resolved()
    for name, experiment in config.experiments.items():
        resolved["experiments"][name]["sample_rate"] = sample_rate(experiment.settings, corpora)
    return {"config": resolved, "versions": versions, "data": data}

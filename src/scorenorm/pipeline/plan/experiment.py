"""Plan one experiment, from its draws to its normalised scores."""

from collections.abc import Mapping

from scorenorm.features.settings import Features
from scorenorm.norms.catalogue import without_labels
from scorenorm.pipeline.config.check import Config
from scorenorm.pipeline.config.corpus import GeneratedCorpus
from scorenorm.pipeline.config.experiment import Experiment
from scorenorm.pipeline.config.problems import under
from scorenorm.pipeline.plan.corpus import PlannedCorpus, plan_features
from scorenorm.pipeline.plan.normalise import plan_normalise
from scorenorm.pipeline.plan.protocol import DrawInputs, PlannedDraw, plan_draws
from scorenorm.pipeline.plan.run import PlannedExperiment, Run
from scorenorm.pipeline.plan.shards import shard_count
from scorenorm.store.jobs import Job, Plan
from scorenorm.store.names import file_name
from scorenorm.systems.spec import AllRuns, RunPlanner, RunSpeech
from scorenorm.tasks.registry import TASKS


def plan_protocols(
    plan: Plan, name: str, config: Config, corpora: Mapping[str, PlannedCorpus]
) -> list[PlannedDraw]:
    checked = config.experiments[name]
    experiment = checked.settings
    corpus, world = (corpora.get(each or "") for each in (experiment.corpus, experiment.world))
    sources = DrawInputs(plan, f"experiments.{name}", experiment, corpus, world, config.seed)
    return [
        draw
        for variant, settings in checked.protocols.items()
        for draw in plan_draws(sources, variant, settings)
    ]


def speech_of_runs(
    config: Config, corpora: Mapping[str, PlannedCorpus], draws: Mapping[str, list[PlannedDraw]]
) -> list[RunSpeech]:
    return [
        RunSpeech(
            system, draw.protocol, draw.world, draw.cohort, sample_rate(each.settings, corpora)
        )
        for name, each in config.experiments.items()
        for variants in each.systems.values()
        for system in variants.values()
        for draw in draws[name]
    ]


def plan_experiment(
    plan: Plan,
    name: str,
    config: Config,
    corpora: Mapping[str, PlannedCorpus],
    draws: list[PlannedDraw],
    all_runs: AllRuns,
) -> PlannedExperiment:
    checked, label = config.experiments[name], f"experiments.{name}"
    experiment = checked.settings
    used = {
        role: corpora[corpus]
        for role, corpus in (("corpus", experiment.corpus), ("world", experiment.world))
        if corpus is not None
    }

    unfitted = without_labels(experiment.methods)

    def features(settings: Features, role: str) -> list[Job]:
        rate = sample_rate(experiment, corpora)
        assert rate is not None, "the config check refuses features without a corpus"
        return plan_features(plan, used[role], settings, rate=rate, shards=config.shards)

    def shards(rule: str) -> int:
        hours = used["corpus"].hours if "corpus" in used else 0
        if rule == "embed":  # one set of these jobs serves all experiments
            hours = sum(corpus.hours for corpus in corpora.values())
        return config.shards or shard_count(rule, hours)

    def plan_run(
        system_name: str, variant: str, draw: PlannedDraw, decided: Job | None = None
    ) -> Run:
        """`decided` holds its raw scores with the decisions of a fusion that it is a member of."""
        system = checked.systems[system_name][variant]
        members = {member: plan_run(member, "", draw) for member in system.members}
        planner = RunPlanner(
            plan=plan,
            label=f"{label}.systems.{system_name}",
            task=experiment.task,
            seed=config.seed,
            shards=shards,
            protocol=draw.protocol,
            world=draw.world,
            cohort=draw.cohort,
            lexicon=experiment.lexicon,
            speakers=None if experiment.corpus else experiment.speakers,
            features=features,
            members={member: run.raw for member, run in members.items()},
            sample_rate=sample_rate(experiment, corpora),
            all_runs=all_runs,
        )
        with under("experiments", name, "systems", system_name):
            raw = system.plan(planner)
        for member, shared in system.plan_members(planner).items():
            members[member] = plan_run(member, "", draw, shared)
        raw = decided or raw
        normalised = plan_normalise(
            planner,
            [] if members else unfitted,
            raw=raw,
            sizes=experiment.cohort_sizes,
            share=not system.stores_cohort_scores,
        )
        return Run(
            system=system_name,
            variant=f"{draw.variant} {variant}".strip(),
            protocol_variant=draw.variant,
            repeat=draw.repeat,
            system_settings=system.model_dump(),
            protocol_settings={} if experiment.fixed_by else draw.settings.model_dump(),
            protocol=draw.protocol,
            raw=raw,
            parts=planner.parts,
            normalised=normalised,
            sample_rate=planner.sample_rate,
            world=draw.world,
            cohort=draw.cohort,
            members=members,
        )

    runs = [
        plan_run(system, variant, draw)
        for system, variants in checked.systems.items()
        for variant in variants
        for draw in draws
    ]
    synthetic = any(isinstance(corpus.settings, GeneratedCorpus) for corpus in used.values())
    manifests = list({c.manifest.key: c.manifest for c in used.values()}.values())
    return PlannedExperiment(name, experiment, synthetic, runs, manifests)


def sample_rate(experiment: Experiment, corpora: Mapping[str, PlannedCorpus]) -> int | None:
    rates = [corpora[name].lowest_rate for name in (experiment.corpus, experiment.world) if name]
    return experiment.sample_rate or min(rates, default=None)


def plan_listings(
    plan: Plan, experiment: PlannedExperiment, draws: list[PlannedDraw]
) -> dict[str, Job]:
    """The jobs behind the experiment's protocol.csv and trials.csv, by their published paths."""
    listings = {}

    def add(name: str, function: str, sources: list[tuple[PlannedDraw, Job]]) -> None:
        path = f"{file_name(experiment.name)}/{name}"
        listings[path] = plan.add(
            "protocol",
            f"pipeline.stages.listings:{function}",
            label=f"experiments.{experiment.name}",
            inputs={"sources": [job for _, job in sources]},
            params={"draws": [[draw.variant, draw.repeat] for draw, _ in sources], "path": path},
        )

    if experiment.settings.corpus is not None:
        speech = [
            (draw, job)
            for draw in draws
            for job in {j.key: j for j in (draw.world, draw.cohort, draw.protocol) if j}.values()
        ]
        add("protocol.csv", "list_speech", speech)
    if not TASKS[experiment.settings.task].has_watchlist:
        add("trials.csv", "list_pairs", [(draw, draw.protocol) for draw in draws])
    return listings

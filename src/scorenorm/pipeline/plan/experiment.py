"""Plan one experiment, from its draws to its normalised scores."""

from collections.abc import Mapping
from functools import partial

from scorenorm.features.settings import Features
from scorenorm.norms.catalogue import without_labels
from scorenorm.pipeline.config.check import Config
from scorenorm.pipeline.config.corpus import GeneratedCorpus
from scorenorm.pipeline.config.experiment import Experiment
from scorenorm.pipeline.config.problems import under
from scorenorm.pipeline.plan.corpus import PlannedCorpus, plan_degraded_features, plan_features
from scorenorm.pipeline.plan.normalise import plan_normalise
from scorenorm.pipeline.plan.protocol import DrawInputs, PlannedDraw, plan_draws
from scorenorm.pipeline.plan.run import PlannedExperiment, Run, Stressed
from scorenorm.pipeline.plan.shards import shard_count
from scorenorm.pipeline.plan.stress import PlannedSpeech, plan_speech
from scorenorm.store.jobs import Job, Plan
from scorenorm.store.names import file_name
from scorenorm.systems.spec import AllRuns, Role, RunPlanner, RunSpeech
from scorenorm.tasks.registry import TASKS


def plan_protocols(
    plan: Plan, name: str, config: Config, corpora: Mapping[str, PlannedCorpus]
) -> list[PlannedSpeech]:
    checked = config.experiments[name]
    experiment = checked.settings
    corpus, world = (corpora.get(each or "") for each in (experiment.corpus, experiment.world))
    sources = DrawInputs(plan, f"experiments.{name}", experiment, corpus, world, config.seed)
    return [
        plan_speech(sources, draw)
        for variant, settings in checked.protocols.items()
        for draw in plan_draws(sources, variant, settings)
    ]


def speech_of_runs(
    config: Config, corpora: Mapping[str, PlannedCorpus], speech: Mapping[str, list[PlannedSpeech]]
) -> list[RunSpeech]:
    return [
        RunSpeech(
            system, own.protocol, own.training, own.cohort, sample_rate(each.settings, corpora)
        )
        for name, each in config.experiments.items()
        for variants in each.systems.values()
        for system in variants.values()
        for clean in speech[name]
        for own in (clean, *clean.stressed.values())
    ]


def plan_experiment(
    plan: Plan,
    name: str,
    config: Config,
    corpora: Mapping[str, PlannedCorpus],
    draws: list[PlannedSpeech],
    all_runs: AllRuns,
) -> PlannedExperiment:
    checked, label = config.experiments[name], f"experiments.{name}"
    experiment = checked.settings
    used = {
        role: corpora[corpus]
        for role, corpus in (("corpus", experiment.corpus), ("world", experiment.world))
        if corpus is not None
    }

    unfitted = [] if experiment.unlabelled else without_labels(experiment.methods)

    def features(speech: PlannedSpeech, settings: Features, role: Role) -> list[Job]:
        rate = sample_rate(experiment, corpora)
        assert rate is not None, "the config check refuses features without a corpus"
        corpus = used["world" if role in ("world", "cohort") else "corpus"]
        roles = ("enrol", "test") if role == "protocol" else (role,)
        jobs = plan_features(plan, corpus, settings, rate=rate, shards=config.shards)
        for rows in (job for each in roles for job in speech.degraded.get(each, ())):
            jobs += plan_degraded_features(plan, corpus, rows, settings, rate, config.shards)
        return jobs

    def shards(rule: str) -> int:
        hours = used["corpus"].hours if "corpus" in used else 0
        if rule == "embed":  # one set of these jobs serves all experiments
            hours = sum(corpus.hours for corpus in corpora.values())
        return config.shards or shard_count(rule, hours)

    def planner_of(system_name: str, variant: str, speech: PlannedSpeech) -> RunPlanner:
        system = checked.systems[system_name][variant]
        return RunPlanner(
            plan=plan,
            label=f"{label}.systems.{system_name}",
            task=experiment.task,
            seed=config.seed,
            shards=shards,
            protocol=speech.protocol,
            enrolment=speech.enrolment,
            world=speech.draw.world,
            training=speech.training,
            cohort=speech.cohort,
            lexicon=experiment.lexicon,
            exact_names=experiment.exact_names,
            speakers=None if experiment.corpus or experiment.unlabelled else experiment.speakers,
            features=partial(features, speech),
            members={member: plan_run(member, "", speech).raw for member in system.members},
            sample_rate=sample_rate(experiment, corpora),
            all_runs=all_runs,
            wrong_texts=experiment.wrong_texts and not speech.clean,
            clean=planner_of(system_name, variant, speech.clean) if speech.clean else None,
            cohort_draw=speech.draw.repeat if experiment.fixed_by and system.draws_cohort else 0,
        )

    def plan_run(
        system_name: str, variant: str, speech: PlannedSpeech, decided: Job | None = None
    ) -> Run:
        """`decided` holds its raw scores with the decisions of a fusion that it is a member of."""
        system, draw = checked.systems[system_name][variant], speech.draw
        planner = planner_of(system_name, variant, speech)
        with under("experiments", name, "systems", system_name):
            raw = system.plan(planner)
        members = {
            member: plan_run(member, "", speech, shared)
            for member, shared in system.plan_members(planner).items()
        }
        texts = raw if system.checks_text and planner.wrong_texts else None
        if experiment.text_system and planner.wrong_texts and not texts:
            texts = plan_run(experiment.text_system, "", speech).raw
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
            protocol=speech.protocol,
            raw=raw,
            parts=planner.parts,
            normalised=normalised,
            sample_rate=planner.sample_rate,
            world=draw.world,
            cohort=speech.cohort,
            cohort_draw=planner.cohort_draw,
            members=members,
            texts=texts,
        )

    def with_stress(system: str, variant: str, speech: PlannedSpeech) -> Run:
        run = plan_run(system, variant, speech)
        for pair, stressed in speech.stressed.items():
            run.stressed.append(Stressed(*pair, plan_run(system, variant, stressed)))
        return run

    runs = [
        with_stress(system, variant, draw)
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
    if experiment.settings.fixed_by:  # its repeats have the same speech and trials
        draws = [draw for draw in draws if draw.repeat == 0]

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
    if not (TASKS[experiment.settings.task].has_watchlist or experiment.settings.unlabelled):
        add("trials.csv", "list_pairs", [(draw, draw.protocol) for draw in draws])
    return listings

"""What a config would run on, found by running only its cheap jobs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from scorenorm.backends.embedded import load_raw
from scorenorm.corpora.manifest import ROLES
from scorenorm.errors import ScorenormError, a_few
from scorenorm.evaluation.columns import group_columns, quality_column
from scorenorm.evaluation.tuning import refuse_overlap
from scorenorm.norms.catalogue import find_method
from scorenorm.norms.sizes import UnreachableSizeError, resolve_sizes, sizes_for
from scorenorm.pipeline.config.check import Config
from scorenorm.pipeline.config.experiment import Experiment
from scorenorm.pipeline.plan.corpus import PlannedCorpus
from scorenorm.pipeline.plan.protocol import PlannedDraw
from scorenorm.pipeline.plan.workflow import Workflow
from scorenorm.pipeline.stages.submit import refuse_shared_speakers
from scorenorm.pipeline.workflow.runner import run_with_inputs
from scorenorm.protocols.segments import load_segments, load_utterances
from scorenorm.protocols.trials import Trials
from scorenorm.report.causes import causes
from scorenorm.scores import RawScores
from scorenorm.store.artifact import Artifact
from scorenorm.store.jobs import Job
from scorenorm.store.notes import Note

CHEAP_RULES = {"synthesise", "manifest", "protocol", "backend", "gather"}


class Preview:
    def __init__(self, config: Config, workflow: Workflow) -> None:
        self._config, self._workflow, self._plan = config, workflow, workflow.plan
        self.faults = 0

    def lines(self) -> Iterator[str]:
        for name, corpus in self._workflow.corpora.items():
            yield f"corpus {name}"
            yield from self._indented(self._corpus(corpus))
        for name, draws in self._workflow.draws.items():
            settings = self._config.experiments[name].settings
            yield f"experiment {name}: {settings.task}, methods {', '.join(settings.methods)}"
            faults = self.faults
            for draw in draws:
                if draw.repeat == 0:
                    yield from [f"  {draw.variant}"] if draw.variant else []
                    yield from self._indented(self._draw(draw, settings))
            if faults == self.faults:
                yield from self._indented(self._join_scores(name))
                if settings.tune_on:
                    yield from self._indented(self._check_tuning(name, settings.tune_on))
        missing = sum(not (self._plan.store / output).exists() for output in self._plan.jobs)
        yield (
            f"Cannot run: mend the {self.faults} error(s) above."
            if self.faults
            else f"No faults found. {missing:,} of {len(self._plan.jobs):,} jobs are still to run."
        )

    def _indented(self, lines: Iterator[str]) -> Iterator[str]:
        try:
            yield from (f"    {line}" for line in lines)
        except ScorenormError as error:
            self.faults += 1
            yield f"    error: {error}"

    def _is_cheap(self, job: Job) -> bool:
        return (self._plan.store / job.output).exists() or (
            job.rule in CHEAP_RULES
            and all(self._is_cheap(self._plan.jobs[path]) for path in job.input_paths())
        )

    def _corpus(self, corpus: PlannedCorpus) -> Iterator[str]:
        if not self._is_cheap(corpus.manifest):
            sources = [self._plan.jobs[path] for path in corpus.manifest.input_paths()]
            size = sum(job.params["megabytes"] for job in sources if not self._is_cheap(job))
            yield f"the run will download {size:,} MB"
            return
        ran_before = (self._plan.store / corpus.manifest.output).exists()
        manifest = run_with_inputs(self._plan, corpus.manifest)
        rows = load_utterances(manifest)
        genders = Counter({row.speaker: row.gender for row in rows}.values())
        rates = " and ".join(str(rate) for rate in sorted({row.rate for row in rows}))
        yield (
            f"{genders.total():,} speakers ({genders['f']:,} female, {genders['m']:,} male), "
            f"{len({(row.speaker, row.session) for row in rows}):,} sessions, "
            f"{len(rows):,} utterances, {sum(row.seconds for row in rows) / 3600:.2f} hours "
            f"at {rates} Hz" + (", synthetic" if corpus.settings.format == "synthetic" else "")
        )
        yield from _left_out(manifest.notes)
        if ran_before:  # or else its job has just printed them
            yield from (f"warning: {n.reason}" for n in manifest.notes if n.kind == "warning")

    def _draw(self, draw: PlannedDraw, settings: Experiment) -> Iterator[str]:
        jobs = {job.key: job for job in (draw.protocol, draw.cohort, draw.world) if job}
        if not all(map(self._is_cheap, jobs.values())):
            yield "the protocol cannot be checked before the download"
            return
        artifacts = [run_with_inputs(self._plan, job) for job in jobs.values()]
        yield from _speech(artifacts)
        trials = Trials.load(artifacts[0])
        group_columns(trials.tests, None if settings.unlabelled else settings.group_by)
        for column in settings.quality:
            quality_column(trials, column)
        targets = int(trials.target.sum())
        sides = f"{len(trials.models):,} models, {len(trials.tests):,} tests"
        if settings.unlabelled:
            yield f"{sides}, without labels: they are scored for `export`, and not measured"
        elif trials.open_set:
            known = len(set(trials.test.tolist()))
            unknown = len(trials.tests) - known
            yield f"{sides}: {known:,} of enrolled speakers, {unknown:,} of unknown ones"
        else:
            others = len(trials.target) - targets
            yield f"{sides}: {targets:,} target and {others:,} non-target trials"
        yield from _left_out([note for artifact in artifacts for note in artifact.notes])

    def _join_scores(self, experiment: str) -> Iterator[str]:
        skipped: list[UnreachableSizeError | None] = []
        for run in self._workflow.scores:
            if (run["experiment"], run["repeat"]) != (experiment, 0):
                continue
            job, raw = self._plan.jobs[run["raw"]], None
            if job.files and self._is_cheap(job):
                raw = load_raw(run_with_inputs(self._plan, job))
                yield f"system {run['system']} {run['variant']}".strip() + " scores every trial"
            skipped += self._skipped(run["methods"], self._plan.jobs[run["protocol"]], raw)
        if skipped and all(skipped):
            raise max(filter(None, skipped), key=lambda error: error.available)
        yield from dict.fromkeys(f"warning: no scores. {each}" for each in skipped if each)

    def _skipped(
        self, outputs: Mapping[str, str], protocol: Job, raw: RawScores | None
    ) -> Iterator[UnreachableSizeError | None]:
        """For each method with a cohort size, why it reaches none, if that is known by now."""
        for name, output in outputs.items():
            if not (params := self._plan.jobs[output].params).get("sizes"):
                continue
            method = find_method(params["task"], name)
            try:
                if raw:
                    sizes_for(raw, method, params["sizes"])
                elif method.pool == "watchlist" and self._is_cheap(protocol):
                    others = len(run_with_inputs(self._plan, protocol).json("models")["ids"]) - 1
                    resolve_sizes(method, params["sizes"], available=others, decisions=1)
                yield None
            except UnreachableSizeError as error:
                yield error

    def _check_tuning(self, experiment: str, tuning: str) -> Iterator[str]:
        jobs = [self._workflow.draws[name][0].protocol for name in (experiment, tuning)]
        if all(map(self._is_cheap, jobs)):
            unlabelled = self._config.experiments[experiment].settings.unlabelled
            refuse = refuse_shared_speakers if unlabelled else refuse_overlap
            refuse(*(Trials.load(run_with_inputs(self._plan, job)) for job in jobs))
            shown = ", as far as its ids show" * unlabelled
            yield f"shares no speaker with {tuning}, which it is tuned on{shown}"


def _speech(artifacts: Sequence[Artifact]) -> Iterator[str]:
    for role in ROLES:
        if segments := [each for artifact in artifacts for each in load_segments(artifact, role)]:
            speakers = len({segment.speaker for segment in segments})
            hours = sum(segment.seconds for segment in segments) / 3600
            yield f"{role}: {speakers:,} speakers, {hours:.2f} hours"


def _left_out(notes: Sequence[Note]) -> Iterator[str]:
    for kind in sorted({note.kind for note in notes} - {"warning"}):
        for cause, names in causes(note for note in notes if note.kind == kind):
            yield f"left out, {len(names):,} {kind}(s): {a_few(names)} ({cause})"

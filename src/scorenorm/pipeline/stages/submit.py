"""One system's scores of a list without labels, as the experiment named by `tune_on` decides."""

from itertools import chain
from typing import Any

from scorenorm.errors import ScorenormError, a_few
from scorenorm.evaluation import tuning as checks
from scorenorm.evaluation.scored_run import Candidate, RunArtifacts, ScoredRun
from scorenorm.evaluation.submission import FitSources, Submission, choice_of, row_name
from scorenorm.protocols.trials import Trials
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.id_prefixes import prefix_leak


def submit(
    out: ArtifactWriter,
    *,
    run: RunArtifacts,
    development: RunArtifacts,
    fitted: dict[str, FitSources],
    conclusion: Artifact,
    chosen_on: list[Artifact],
    outsiders: dict[str, list[Artifact]],
    task: str,
    stacked: dict[str, list[str]],
    about: dict[str, Any],
    methods: list[str],
    sizes: list[int] | str,
    with_plugins: list[str],
    uses_cohort: bool,
    other_files: bool,
) -> None:
    """Stores the recommended row, if it is this system's, and the methods `with_plugins`.

    `export` computes any other row itself, but never imports a user's code.
    """
    ours, theirs = ScoredRun(**run), ScoredRun(**development)
    out.notes = list(ours.notes)  # not development's
    for protocol in chosen_on:  # each of development's repeats may draw other speakers
        refuse_shared_speakers(ours.trials, Trials.load(protocol))
    checks.warn_of_another_watchlist(ours.trials, theirs.trials)
    checks.refuse_another_scale(
        ours, theirs, outsiders, uses_cohort=uses_cohort, other_files=other_files, labelled=False
    )

    def is_offered(row: Candidate) -> bool:
        listed = row.size is None or isinstance(sizes, str) or row.size in sizes
        return listed and row.method in ("none", *methods)

    choice = choice_of(conclusion, about["run"], about["runs"], is_offered)
    stored = {Candidate(m, choice.sizes[m]) for m in with_plugins if m in choice.sizes}
    rows = [
        r for r in theirs.rows if is_offered(r) and (r in stored or r.method not in with_plugins)
    ]
    out.json("about", about)
    out.json("choice", choice)
    out.json("rows", rows)
    out.json("settings", {"task": task, "stacked": stacked})
    summary = ""
    if choice.row and choice.overall and about["repeat"] == 0:
        stored.add(choice.row)
        summary = _summary(about, choice.row, len(ours.decisions.score))
    out.json("summary", summary)
    submission = Submission(task, ours, theirs, fitted, stacked)
    for row in sorted(stored):
        scores, calibrator = submission.scores(row)
        out.array(f"{row_name(row)}/scores", scores)
        calibrator.save(out, row_name(row))


def refuse_shared_speakers(run: Trials, tuning: Trials) -> None:
    """Without labels, only names and the prefixes of ids can show them."""
    ours, theirs = _names_in(run), _names_in(tuning)
    speakers = {*tuning.models.speakers, *tuning.tests.speakers}
    shared = sorted((ours & theirs) | (speakers & {*ours, *run.models.speakers}))
    role = "the experiment named by `tune_on`"
    if shared:
        leak = f"{role} shares {len(shared):,} ids or speakers with this one: {a_few(shared)}."
    else:
        leak = prefix_leak(role, ours, theirs | speakers, tuning) or ""
    if leak:
        raise ScorenormError(
            f"{leak} Take those speakers out of development. If only the names coincide, rename "
            "them there."
        )


def _names_in(trials: Trials) -> set[str]:
    """Two sets often number their models alike, so an enrolled model counts by its utterances."""
    models, tests = trials.models, trials.tests
    enrolled = chain.from_iterable(models.utterances.get(name, [name]) for name in models.ids)
    return {*enrolled, *tests.ids, *tests.speakers}


def _summary(about: dict[str, Any], row: Candidate, trials: int) -> str:
    system = " ".join(about["run"]).strip()
    return (
        f"{about['experiment']}: {trials:,} trials without labels, scored by system {system} with "
        f"{row}, as {about['tune_on']} chose. `scorenorm export` writes them."
    )

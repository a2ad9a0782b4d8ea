"""Scores a list without labels with what development chose and fitted.

Such a list is long and only one row is submitted, so a row is computed when it is asked for.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypedDict

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.calibration.calibrator import Calibrator
from scorenorm.calibration.inputs import COHORT_MEAN, FusionInput
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.evaluation import tuning as checks
from scorenorm.evaluation.fusion import RowFitter, applied
from scorenorm.evaluation.fusion_inputs import stored_evidence
from scorenorm.evaluation.scored_run import BASELINE, Candidate, RunArtifacts, ScoredRun
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.norms.apply import apply_method
from scorenorm.norms.catalogue import find_learnt
from scorenorm.norms.evidence import Evidence
from scorenorm.norms.families.plugin import is_plugin
from scorenorm.norms.normalised import require_finite
from scorenorm.norms.stack import axes_in, plugins_in
from scorenorm.scores import NONTARGET, TARGET, RawScores
from scorenorm.store.artifact import Artifact

_ADD_COLUMN = "Give `speakers` a table with `id` and that column, for the models and the tests"


class FitSources(TypedDict):
    """What one fitted method reads, by system: in the submission, and in development."""

    systems: dict[str, RunArtifacts]
    tuning: dict[str, RunArtifacts]


@dataclass(frozen=True)
class Submission:
    task: str
    run: ScoredRun  # without methods
    development: ScoredRun
    fitted: Mapping[str, FitSources]  # by method
    stacked: Mapping[str, Sequence[str]]  # by method, as in the stage `fuse`

    def scores(self, row: Candidate) -> tuple[Vector, Calibrator]:
        """The row's scores, and development's calibration of them."""
        if row.method in self.fitted:
            scores, training = self._fitted(row)
        else:
            scores, training = self._normalised(row), self.development.scores(*row)
        require_finite(scores, row.method)
        labels = self.development.decisions.label
        return scores, Calibrator.fit(training[labels == TARGET], training[labels == NONTARGET])

    def _normalised(self, row: Candidate) -> Vector:
        if row == BASELINE:
            return self.run.decisions.score

        def raw_of(run: ScoredRun) -> RawScores:
            return stored_evidence({"": run})[0].raw_of("")

        def scores(raw: RawScores) -> Vector:
            [(_, normalised)] = apply_method(raw, self.task, row.method, [row.size or 1])
            return normalised

        raw = raw_of(self.run)
        if is_plugin(row.method):
            checks.refuse_lacking_columns(row.method, scores, raw, raw_of(self.development))
        return scores(raw)

    def _fitted(self, row: Candidate) -> tuple[Vector, Vector]:
        """Its scores here, and on development's trials."""
        sources = self.fitted[row.method]
        ours, theirs = (
            {name: ScoredRun(**run) for name, run in side.items()}
            for side in (sources["systems"], sources["tuning"])
        )
        (own, offered), (source, taught) = stored_evidence(ours), stored_evidence(theirs)
        fusion = self.development.fusion(row)
        assert fusion is not None
        training = self.development.training_scores(row, self.development)

        def is_known(each: FusionInput) -> bool:
            return bool(each.method) or each.measure == COHORT_MEAN or each in offered

        if axes_in(fusion):
            checks.refuse_other_axes(own.axes, source.axes)
        for plugin in plugins_in(fusion):
            if lacking := sorted({each.measure for each in plugin.given if not is_known(each)}):
                raise ScorenormError(
                    f"method `{plugin.name}` reads the speakers table, and this list has no "
                    f"{a_few(lacking)}. {_ADD_COLUMN}, or leave the method out."
                )
        if unknown := sorted({each.measure for each in fusion.given if not is_known(each)}):
            warn(
                f"Development's `{row.method}` weighs {a_few(unknown)}, which this list lacks, so "
                f"it is fitted there again without. {_ADD_COLUMN}."
            )
            stacked = self.stacked[row.method]
            learnt, inputs = find_learnt(row.method, stacked), list(filter(is_known, taught))
            inputs += [FusionInput(name, None, system) for system in ours for name in stacked]
            splits = SpeakerSplits(self.development, None, folds=3, seed=0)  # only for its labels
            fitter = RowFitter(learnt, splits, source, source)
            fusion, training = fitter.final(learnt.rows(inputs, len(ours))[row.size])
        checks.refuse_fits_lacking_columns(fusion, own, source)
        checks.refuse_far_measures(
            next(iter(ours.values())), fusion.given, own.measured, source.measured
        )
        with self._stored_scores(ours, own, fusion.given) as scores_of:
            return applied(fusion, replace(own, scores_of=scores_of)), training

    @contextmanager
    def _stored_scores(
        self, runs: Mapping[str, ScoredRun], evidence: Evidence, inputs: Sequence[FusionInput]
    ) -> Iterator[Callable[[FusionInput], Vector]]:
        """On disk, since `fused` may weigh a hundred scores of each trial."""
        wanted = sorted(each for each in inputs if each.method and each.method != BASELINE.method)
        paths: dict[FusionInput, Path] = {}

        def scores_of(each: FusionInput) -> Vector:
            if each.method == BASELINE.method:
                return runs[each.system].decisions.score
            return np.load(paths[each], mmap_mode="r")

        with TemporaryDirectory() as folder:
            for system in runs:
                own = (each for each in wanted if each.system == system)
                for method, rows in groupby(own, key=lambda each: each.method):
                    raw, sizes = evidence.raw_of(system), [each.size or 1 for each in rows]
                    for size, scores in apply_method(raw, self.task, method, sizes):
                        path = Path(folder, f"{len(paths)}.npy")
                        np.save(path, np.asarray(scores, np.float64))
                        paths[FusionInput(method, size, system)] = path
            if lost := next((each for each in wanted if each not in paths), None):
                raise ScorenormError(
                    f"development's fit weighs {Candidate(lost.method, lost.size)}, which this "
                    "list has too few members for. Lower `cohort_sizes` in development."
                )
            yield scores_of


class Choice(NamedTuple):
    """What development chose for one system and variant, among the rows that are on offer."""

    row: Candidate | None
    sizes: dict[str, int | None]  # each method's best
    overall: bool  # it is also the best system


def choice_of(
    conclusion: Artifact,
    run: Sequence[str],
    runs: Collection[Sequence[str]],
    is_offered: Callable[[Candidate], bool],
) -> Choice:
    """Development's recommendation or, where that is not on offer, the best row that is.

    `run` is a system and its variant, and `runs` are all those of the submission.
    """

    def keys(record: dict[str, Any]) -> tuple[tuple[str, ...], Candidate]:
        row = Candidate(record["method"], record["cohort_size"])
        return (record["system"], record["variant"]), row

    recommended = [each for each in conclusion.json("recommendation") if each["method"]]
    values: dict[tuple[str, ...], dict[Candidate, list[float]]] = {tuple(r): {} for r in runs}
    for record in conclusion.json("eer") if recommended else ():
        (system, row), value = keys(record), record[recommended[0]["metric"]]
        if system in values and is_offered(row) and value is not None:
            values[system].setdefault(row, []).append(value)
    # Cohorts that are drawn again differ in size, so a large K may be in only some repeats.
    repeats = recommended[0]["repeats"] if recommended else 0
    ranked = {
        system: sorted(
            (float(np.mean(own)), row) for row, own in rows.items() if len(own) == repeats
        )
        for system, rows in values.items()
    }
    chosen: dict[tuple[str, ...], tuple[float, Candidate]] = {}
    for record in recommended:
        system, row = keys(record)
        if system in ranked and (is_offered(row) or ranked[system]):
            chosen[system] = (record["value"], row) if is_offered(row) else ranked[system][0]
    overall = [keys(each) for each in conclusion.json("overall")]
    winners = [s for s, row in overall if s in chosen and chosen[s][1] == row] or list(chosen)
    best = min(winners, key=lambda system: chosen[system][0], default=None)
    own = [chosen[tuple(run)]] if tuple(run) in chosen else []
    sizes = dict(row for _, row in reversed(own + ranked[tuple(run)]))
    return Choice(own[0][1] if own else None, sizes, best == tuple(run))


def stored_row(
    scored: Artifact, method: str | None, size: int | None, submission: Callable[[], Submission]
) -> tuple[Candidate, Vector, Calibrator]:
    """From the output of the stage `submit`, or computed. What is None is development's choice."""
    offered: dict[str, list[int | None]] = defaultdict(list)
    for name, each in scored.json("rows"):
        offered[name].append(each)
    chosen, sizes, _ = scored.json("choice")
    if method is None and chosen is None:
        raise ScorenormError("development recommends no method for this system. Name one.")
    method = method or chosen[0]
    if method not in offered:
        raise ScorenormError(f"`{method}` has no scores here. Choose from: {', '.join(offered)}.")
    row = Candidate(method, sizes.get(method) if size is None else size)
    if row.size not in offered[method]:
        if offered[method] == [None]:
            raise ScorenormError(f"`{method}` has no cohort size here. Leave it out.")
        listed = ", ".join(map(str, offered[method]))
        raise ScorenormError(f"`{method}` can be exported at these cohort sizes: {listed}.")
    if (name := row_name(row)) + "/scores" in scored:
        return row, scored.array(f"{name}/scores"), Calibrator.load(scored, name)
    return row, *submission().scores(row)


def row_name(row: Candidate) -> str:
    return f"{row.method}/{row.size}"

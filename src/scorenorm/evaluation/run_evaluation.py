"""One run's evaluation: its methods' metrics, and what is found from all of them together."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from scorenorm.arrays import Matrix
from scorenorm.calibration.threshold import Threshold
from scorenorm.errors import a_few, warn
from scorenorm.evaluation.final_fit import published_fit
from scorenorm.evaluation.groups import groups_of
from scorenorm.evaluation.method_evaluation import Measured, MethodEvaluation, Record
from scorenorm.evaluation.objective import ByRow
from scorenorm.evaluation.pair_metrics import PairMetrics
from scorenorm.evaluation.recommendation import CONSTANT, weight_records
from scorenorm.evaluation.scored_run import BASELINE, Candidate
from scorenorm.evaluation.watchlist import as_verification, watchlist_records
from scorenorm.metrics.detection import FLIPPED
from scorenorm.metrics.rates import actual_rates
from scorenorm.metrics.summary import FEWEST_FALSE_ALARMS, bounds
from scorenorm.metrics.weighted import EER
from scorenorm.scores import RawScores
from scorenorm.store.artifact import ArtifactWriter


def save_run(
    out: ArtifactWriter,
    evaluation: MethodEvaluation,
    measured: Mapping[str, Measured],
    group_by: list[str] | None,
) -> None:
    """Stores partial records of `tables`, and each row's estimate for `panel.Panel`.

    `measured` holds `none` even if it is not among the run's methods.
    """
    splits, evaluator = evaluation.splits, evaluation.evaluator
    run, listed = splits.run, [measured[method] for method in splits.run.methods]
    for table in "eer", "best", "calibration", "costs":
        out.json(table, [record for each in listed for record in each.tables[table]])
    estimates = {row: e for each in measured.values() for row, e in each.estimates.items()}
    out.json("rows", list(estimates))
    out.array("estimates", list(estimates.values()))
    rows = [each.row for each in listed if each.row]
    _warn(evaluation, {row: estimates[row] for row in rows})
    seen = {row: s for each in measured.values() for row, s in each.seen_by_fits.items()}
    if splits.tuning:
        out.json("tuned", [[*row, metrics[:, 0].tolist()] for row, metrics in seen.items()])
    standings = {row: s for each in measured.values() for row, s in each.standings.items()}
    evaluation.conditions.standings |= standings  # those of shards need no second pass
    out.json("standings", [[*row, each[:, 0].tolist()] for row, each in standings.items()])
    in_pairs = None
    if run.pairs and not evaluator.unusable:
        in_pairs = PairMetrics(run.pairs, evaluation.conditions, evaluator)
    out.json("choice", [_choice(out, evaluation, seen, standings, in_pairs) if seen else None])
    _save_conditions(out, evaluation, measured, in_pairs)
    out.json("weights", list(weight_records(run)))
    out.json("groups", list(_groups(evaluation, rows, group_by)))
    has_table = run.trials.open_set and not evaluator.unusable and not run.fuses_systems
    raw = RawScores.load(run.raw) if has_table else None
    watchlist = watchlist_records(run, raw, dict(rows), evaluator.seed) if raw else []
    out.json("watchlist", list(watchlist))
    if raw:
        scores, labels, speakers = as_verification(run, raw)
        out.array("open_set", evaluator.estimate(raw.relative_scores))
        out.array("verification", evaluator.on(labels, speakers).estimate(scores))
    facts = {
        "obstacle": evaluator.unusable or evaluator.no_interval,
        "no_fits": splits.obstacle,
        "replicates": evaluator.replicates,
        "seed": evaluator.seed,
        "folds": splits.folds,
        "trials": len(evaluator.labels),
        "widening": evaluator.widening,
        "n_target": len(evaluator.targets),
        "n_nontarget": len(evaluator.nontargets),
        "models": len(run.trials.models),
        "has_world": "world" in run.raw,
        "condition_pairs": len(run.pairs or ()),
    }
    out.json("facts", facts)


def _choice(
    out: ArtifactWriter,
    evaluation: MethodEvaluation,
    seen: ByRow,
    standings: ByRow,
    in_pairs: PairMetrics | None,
) -> Record:
    """The whole choice, of method and size together, tested on held-out speakers."""
    chosen, evaluator = evaluation.choose(seen, standings), evaluation.evaluator
    out.array("held_out", evaluator.estimate(chosen.scores()))
    rates, note = evaluation.actual_rates(chosen, intervals=evaluator.replicates > 0)
    by_fit = list(enumerate(chosen.choices))
    metrics = np.transpose([seen[row][:, fit] for fit, row in by_fit])
    if standings:
        out.array("chosen_standings", np.transpose([standings[r][:, 1 + fit] for fit, r in by_fit]))
    if in_pairs and not evaluation.conditions.obstacle(chosen.usual):
        out.array("chosen_false_alarms", in_pairs.counts_by_fit(chosen.choices))
    return {"rows": chosen.choices, "metrics": metrics.tolist(), "rates": rates, "note": note}


def _save_conditions(
    out: ArtifactWriter,
    evaluation: MethodEvaluation,
    measured: Mapping[str, Measured],
    in_pairs: PairMetrics | None,
) -> None:
    """Each method in every pair at its safest size, each row's worst pair, and the drifts."""
    records, worst, drifts = [], [], {}
    if in_pairs:
        values = {row: e[:, 0] for each in measured.values() for row, e in each.estimates.items()}
        safest = {each.row.method: each.row for each in measured.values() if each.row}
        drifts = {m: d for m, row in safest.items() if (d := in_pairs.drift(row)) is not None}
        if standings := {row: s[:, 0] for row, s in evaluation.conditions.standings.items()}:
            offered = {r: evaluation.tuned.get(r, v) for r, v in values.items() if r in standings}
            rows, order = list(offered), evaluation.objective.order(offered, standings)
            safest |= {rows[place].method: rows[place] for place in order[::-1]}
        records = [record for row in safest.values() for record in in_pairs.records(row)]
        worst = [[*row, in_pairs.worst(row)] for row in values]
    out.json("conditions", records)
    out.json("worst", worst)
    for method, drift in drifts.items():
        out.array(f"drift/{method}", drift)


def _groups(
    evaluation: MethodEvaluation, rows: Sequence[Candidate], group_by: list[str] | None
) -> Iterator[Record]:
    run, tuning = evaluation.splits.run, evaluation.splits.tuning
    rate, fits = evaluation.objective.false_alarm_rate, dict[Candidate, Record]()
    for by, group, trials in groups_of(run, group_by):
        evaluator = evaluation.evaluator.on(run.decisions.label[trials], run.speakers.among(trials))
        for row in rows:
            record = row.columns | {"by": by, "group": group}
            record |= evaluator.summarise(run.scores(*row)[trials])
            if row not in fits:
                fits[row], _ = published_fit(run, tuning, row, rate)
            if (threshold := fits[row].get("threshold")) is not None:
                # A fitted method's threshold is for the scores of its published weights.
                scores = run.scores(*row) if tuning else run.training_scores(row, run)
                accepted = Threshold(threshold).accepts(scores[trials])
                speakers = evaluator.speakers if evaluator.replicates else None
                rates, _ = actual_rates(
                    accepted, evaluator.labels, speakers, open_set=evaluator.open_set
                )
                record |= rates | {"threshold": threshold}
            yield record


def _warn(evaluation: MethodEvaluation, best: Mapping[Candidate, Matrix]) -> None:
    run, evaluator, objective = evaluation.splits.run, evaluation.evaluator, evaluation.objective
    if evaluator.unusable:
        warn(evaluator.unusable)
        return
    if BASELINE in run.rows and run.is_constant(BASELINE):
        warn(CONSTANT)
    # A fitted row learns its own sign.
    eers = {row.method: estimate[EER] for row, estimate in best.items() if not run.fusion(row)}
    # Raw likelihoods can lie near chance by nature, so an interval must clear it too.
    lows = {name: bounds(eer[1:], evaluator.widening)[0] or eer[0] for name, eer in eers.items()}
    if flipped := [method for method, low in lows.items() if low > 50 + 1e-9]:
        warn(f"The EER of {a_few(flipped)} is worse than chance: {FLIPPED}")
    rates = {"miss_at_fa": objective.false_alarm_rate, "min_dcf": objective.target_prior}
    count, rate = len(evaluator.nontargets), rates.get(objective.name)
    if rate and count * rate < FEWEST_FALSE_ALARMS:
        warn(
            f"The objective `{objective.name}` is rough: at {100 * rate:g} %, it rests on "
            f"{count * rate:.2g} false alarms among {count:,} non-target trials."
        )

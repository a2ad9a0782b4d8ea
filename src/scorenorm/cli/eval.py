"""`scorenorm eval`: the metrics of one score file."""

import json
import math
from typing import Annotated, Any

from typer import Argument, Option

from scorenorm.cli.options import ExactNames, file_option
from scorenorm.errors import ScorenormError, warn

_ROLES = "Column roles in order, such as model,test,score,label; `skip` leaves one out."
_THRESHOLD = "Add the errors at this threshold. Non-targets alone, or targets alone, are enough."
_PRIOR = "May be repeated: c_primary is the mean over all. min_dcf and actual_dcf take the first."
_PARTITION = "Columns of --key or --speakers, whose combinations weigh equally in c_primary."
_OPEN_SET = "Evaluate each test's best-scoring model. A `misidentified` label implies it."


def evaluate(
    scores: Annotated[str | None, Argument(help="A score file, or - for standard input.")] = None,
    key: Annotated[str | None, file_option("A trial list with labels, joined by id.")] = None,
    speakers: Annotated[str | None, file_option("For the intervals, or the labels.")] = None,
    enrolment: Annotated[str | None, file_option("Lines of `model utterance ...`.")] = None,
    columns: Annotated[str | None, Option(metavar="ROLES", help=_ROLES)] = None,
    key_columns: Annotated[str | None, Option(metavar="ROLES", help="The same for --key.")] = None,
    open_set: Annotated[bool, Option("--open-set", help=_OPEN_SET)] = False,
    target_prior: Annotated[
        list[float] | None, Option(metavar="P", help=_PRIOR, show_default="0.01")
    ] = None,
    miss_cost: Annotated[float | None, Option(help="In every DCF.", show_default="1")] = None,
    false_alarm_cost: Annotated[float | None, Option(help="Likewise.", show_default="1")] = None,
    partition: Annotated[str | None, Option(metavar="COLUMNS", help=_PARTITION)] = None,
    false_alarm_rate: Annotated[float, Option(help="The rate in miss_at_fa_pct.")] = 0.01,
    draws: Annotated[
        int, Option(min=0, max=100_000, help="Bootstrap replicates; 0 for no interval.")
    ] = 1000,
    seed: Annotated[int, Option(min=0, help="Seeds the bootstrap.")] = 0,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    eer_only: Annotated[
        bool, Option("--eer-only", help="Print only the EER in percent, like compute-eer.")
    ] = False,
    targets: Annotated[str | None, file_option("The target trials' scores, one per line.")] = None,
    nontargets: Annotated[str | None, file_option("The same for non-target trials.")] = None,
    threshold: Annotated[float | None, Option(help=_THRESHOLD)] = None,
    exact_names: ExactNames = False,
) -> None:
    """Print the EER, minDCF and other metrics of one score file, as named in eer.csv.

    Reads the layouts of Kaldi, WeSpeaker, SpeechBrain, ESPnet, bob and NIST, and what `scorenorm
    export` and `scorenorm apply` print. Labels come from --key, else from the file, else from
    --speakers. For a file of strangers only, write --nontargets FILE --threshold T.

    A prior, a cost or --partition adds NIST's c_primary and min_c_primary:

    \b
    scorenorm eval output.tsv --key trial_key.tsv --partition gender,source_type \\
        --target-prior 0.01 --target-prior 0.005
    """
    wants_primary = any(
        o is not None for o in (target_prior, miss_cost, false_alarm_cost, partition)
    )
    given = list(dict.fromkeys(target_prior or [0.01]))
    rates = [("--target-prior", prior) for prior in given]
    for option, rate in *rates, ("--false-alarm-rate", false_alarm_rate):
        if not 0 < rate < 1:
            raise ScorenormError(f"{option}: {rate:g} is not between 0 and 1. For 1 %, write 0.01.")
    priors = _effective(given, miss_cost, false_alarm_cost)
    by = list(dict.fromkeys(filter(None, map(str.strip, (partition or "").split(",")))))
    if partition is not None and (not by or eer_only):
        raise ScorenormError("--partition takes columns' names, and does not go with --eer-only.")
    if as_json and eer_only:
        raise ScorenormError("--json and --eer-only both set the output. Keep one.")
    if threshold is not None and (eer_only or not math.isfinite(threshold)):
        raise ScorenormError("--threshold takes a finite number, and does not go with --eer-only.")
    if [scores, key, speakers, enrolment, targets, nontargets].count("-") > 1:
        raise ScorenormError("Only one file can be standard input.")
    if key_columns and not key:
        warn("--key-columns is not used, since there is no --key.")
    if eer_only and (priors, false_alarm_rate) != ([0.01], 0.01):
        warn(
            "The costs, --target-prior and --false-alarm-rate do not change what --eer-only prints."
        )
    if (eer_only and draws not in (0, 1000)) or (seed and (eer_only or not draws)):
        warn("--draws and --seed are not used, since no interval is printed.")

    from scorenorm.metrics import monitoring
    from scorenorm.metrics.score_file import (
        labelled_scores,
        scores_by_class,
        speakers_of,
        winners_of,
        with_sides,
    )
    from scorenorm.metrics.summary import summarise

    one_class = threshold is not None
    both = targets and nontargets and not (speakers or enrolment)
    if (both or (one_class and bool(targets) != bool(nontargets))) and not (scores or key):
        labelled = scores_by_class(targets, nontargets, columns)
    elif scores and not (targets or nontargets):
        options: dict[str, Any] = {
            "speakers": speakers,
            "enrolment": enrolment,
            "open_set": open_set,
            "exact_names": exact_names,
            "details": by,
        }
        labelled = labelled_scores(
            scores, key, columns=columns, key_columns=key_columns, one_class=one_class, **options
        )
    else:
        raise ScorenormError(
            "Give a score file, or else --targets and --nontargets and no other file. With "
            "--threshold, one of those two is enough."
        )
    open_set = open_set or bool((labelled.label < 0).any())
    if open_set and by:
        raise ScorenormError("--partition is for verification trials, and these are an open set.")
    labelled = winners_of(labelled) if open_set else labelled
    wants_interval = draws > 0 and not eer_only
    if threshold is not None and (labelled.label.all() or not labelled.label.any()):
        if wants_primary:
            warn("Priors, costs and --partition are not used, since a cost needs both classes.")
        files = speakers, enrolment
        _show(monitoring.of_one_class(labelled, threshold, *files, intervals=draws > 0), as_json)
        return
    # A file that is given is always read and checked.
    if wants_interval or speakers or enrolment:
        labelled = with_sides(labelled, speakers, enrolment, open_set)
    trial_speakers = speakers_of(labelled)
    primary = {}
    if wants_primary and (labelled.label > 0).any():  # before the bootstrap, as it may be refused
        primary = monitoring.primary_cost_of(labelled, priors, by)
    row = summarise(
        labelled.score,
        labelled.label,
        speakers=trial_speakers if wants_interval else None,
        open_set=open_set,
        target_prior=priors[0],
        false_alarm_rate=false_alarm_rate,
        replicates=draws,
        seed=seed,
    )
    if row["eer_pct"] is None:
        raise ScorenormError(f"{labelled.name}: {row['note']}")
    if not draws:
        row["note"] = "No interval: --draws is 0."
    if eer_only:
        print(f"{row['eer_pct']:.4g}")
        return
    shown = row | monitoring.calibration_of(labelled, priors[0], row["min_cllr"] or 0) | primary
    if threshold is not None:
        shown |= monitoring.at_threshold(
            labelled, threshold, trial_speakers, open_set=open_set, intervals=wants_interval
        )
    _show(shown, as_json)


def _effective(priors: list[float], *costs: float | None) -> list[float]:
    """The priors that give the same normalised DCF with unit costs."""
    miss, false_alarm = (1.0 if cost is None else cost for cost in costs)
    if min(miss, false_alarm) > 0 and math.isfinite(miss + false_alarm):
        effective = [p * miss / (p * miss + (1 - p) * false_alarm) for p in priors]
        if all(0 < prior < 1 for prior in effective):
            return priors if miss == false_alarm else effective
    raise ScorenormError(
        f"--miss-cost and --false-alarm-cost are {miss:g} and {false_alarm:g}. Give positive "
        "numbers, such as 10 and 1."
    )


def _show(row: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(row))
        return
    for name, value in row.items():
        if value not in (None, ""):
            rounded = isinstance(value, float) and name != "threshold"
            print(f"{name:<21}{f'{value:.4f}' if rounded else value}")

"""Wording and tables from a conclusion that is written by hand."""

import shlex

import pytest

from scorenorm.evaluation.tables import Conclusion, EerRow, Recommendation
from scorenorm.report.advice import advise, bundle_command, summary
from scorenorm.report.files import table_files
from scorenorm.report.findings import Findings
from scorenorm.report.frames import table_frame
from scorenorm.report.page import MOST_NAMES, Chapter, page
from scorenorm.report.paper_tables import methods_table, task_tables
from scorenorm.report.safety import UNKNOWN
from scorenorm.store.notes import Note

RUN = {"system": "s", "variant": "", "protocol_variant": "", "repeat": 0, "fusion": False}
RUN |= {"adaptation": None, "enrol_utterances": None, "bundles": True, "trained_plugins": []}
# K = 1 wins the first repeat, and K = 2 the mean.
EERS = {None: (10, 14), 1: (2, 9), 2: (4, 6), 3: (6, 6), 4: (9, 9), 5: (7, 7)}


def findings(runs=(RUN,), tables=None, **changes):
    best = dict.fromkeys(Recommendation.__annotations__)
    best |= {"method": "ucn", "cohort_size": 2, "metric": "eer_pct", "repeats": 2, "note": ""}
    best |= {"value": 5, "low": 3, "high": 8, "held_out_value": 5.5, "baseline_value": 12}
    best |= {"gain": 7, "gain_low": 2, "gain_high": 11, "relative_gain_pct": 58.3, "real": True}
    best |= {"threshold": 1.25, "wanted_fa_pct": 1.0, "actual_fa_pct": 1.1, "actual_fr_pct": 9}
    best |= {"actual_fa_low_pct": 0.5, "actual_fa_high_pct": 2}
    best |= {"held_out_low": 3, "held_out_high": 9}
    best |= {"ties": [], "tied_sizes": [1, 2, 3, 5]}
    eer = [
        dict.fromkeys(EerRow.__annotations__)
        | run
        | {"method": "ucn" if size else "none", "cohort_size": size, "repeat": n, "eer_pct": value}
        for run in runs
        for size, values in EERS.items()
        for n, value in enumerate(values)
    ]
    tested = [
        run
        | {
            "method": "none",
            "against": "best",
            "metric": "eer_pct",
            "real": changes.get("real", True),
        }
        for run in runs
    ]
    tables = (
        {name: [] for name in Conclusion.__annotations__} | {"comparisons": tested} | (tables or {})
    )
    tables |= {"eer": eer, "recommendation": [best | run | changes for run in runs]}
    tables = {name: table_frame(name, rows) for name, rows in tables.items()}
    outline = {"name": "e", "task": "verification", "synthetic": False, "repeats": 2}
    outline |= {"tune_on": None, "effective_prior": 0.01}
    return Findings(
        outline | {"target_prior": 0.01, "false_alarm_rate": 0.01, "runs": runs}, tables
    )


def test_a_significant_gain_in_words():
    advice = advise(findings(), RUN)
    assert (advice.headline, advice.method) == ("Use Unconstrained cohort norm, K = 2", "ucn")
    assert advice.sentences == [
        "The EER is 5.00 % (3.00 to 8.00), the mean of 2 repeats. "
        "With method and K chosen on held-out speakers, expect 5.50 % (3.00 to 9.00).",
        "Raw scores give 12.00 %, so the gain is 7.00 points (simultaneous interval 2.00 to 11.00; "
        "58 % relative), which is significant.",
        "For 1 % false alarms, accept scores from 1.25. "
        "Expect false alarms of 1.10 % (0.50 to 2.00) and misses of 9.00 %.",
        UNKNOWN,
    ]
    assert advice.details == [
        "Every other method is significantly worse.",
        "Of the sizes tried, K = 1 to 3 and 5 tie with the best.",
    ]


@pytest.mark.parametrize(
    ("changes", "headline"),
    [
        ({"real": False, "ties": ["none"]}, "not significantly better than raw scores"),
        ({"real": None, "gain_low": None, "gain_high": None}, "could not be tested"),
        ({"method": "none", "cohort_size": None, "real": False}, "Keep the raw scores"),
    ],
)
def test_a_gain_that_is_not_shown_is_not_recommended(changes, headline):
    advice = advise(findings(**changes), RUN)
    assert headline in advice.headline
    assert not advice.significant
    assert "which is significant" not in " ".join(advice.sentences)


def test_no_method_is_called_worse_when_the_gain_has_no_interval():
    advice = advise(findings(real=None, gain_low=None, gain_high=None), RUN)
    assert "significantly worse" not in " ".join(advice.sentences + advice.details)


def test_the_wide_table_takes_the_size_with_the_best_mean_over_repeats():
    table = methods_table([findings(ties=["none"])])
    assert table.cells.to_numpy().tolist() == [
        ["Raw scores (none)", "12.00 ± 2.83 †"],
        ["Unconstrained cohort norm (ucn)", "5.00 ± 1.41 (2)"],
    ]
    assert table.bold == {(1, 1)}


def test_no_tie_is_claimed_without_intervals():
    untested = findings(real=None, ties=["none"])
    table = methods_table([untested])
    assert "†" not in table.caption + table.cells.to_string()
    assert "No difference could be tested" in table.caption
    assert "It ties" not in " ".join(advise(untested, RUN).details)
    assert not summary([untested]).rstrip().endswith("none")
    assert "tested for s in e" in methods_table([untested, findings()]).caption


def three_systems(significant):
    """`b` is recommended. It is the reference of one pair, and the other pair's own system."""
    runs = [RUN | {"system": name} for name in "abc"]
    pair = {"variant": "", "reference_variant": "", "metric": "eer_pct", "difference": 2}
    pair |= {"difference_low": 1, "difference_high": 4}
    pairs = [
        pair | {"system": own, "reference_system": reference, "real": real}
        for (own, reference), real in zip(["ac", "ab", "bc"], [False, *significant], strict=False)
    ]
    for ahead in pairs[2:]:
        ahead |= {"difference_low": -5, "difference": -3, "difference_high": -2}
    overall = runs[1] | {"method": "ucn", "metric": "eer_pct", "candidates": 3, "held_out_value": 6}
    return findings(runs, {"systems": pairs, "overall": [overall]})


@pytest.mark.parametrize(
    ("significant", "sentence"),
    [
        ((True, True), "Every other system is significantly worse."),
        ((True, False), "It is not significantly better than c."),
        ((True, None), "It could not be tested against every other system."),
        ((True,), "It could not be tested against every other system."),
    ],
)
def test_the_answer_covers_the_choice_of_system(significant, sentence):
    found = three_systems(significant)
    advice = advise(found, found.rivals[0], overall=True)
    assert advice.headline.startswith('Use system "b" with ')
    assert (
        "With system, method and K chosen on held-out speakers, expect 6.00 %."
        in advice.sentences[0]
    )
    assert sentence in advice.sentences


def test_a_pair_in_the_other_order_is_mirrored():
    found = three_systems((True, True))
    rows = found.against(found.rivals[0])[
        ["system", "difference_low", "difference", "difference_high"]
    ]
    assert rows.to_numpy().tolist() == [["a", 1, 2, 4], ["c", 2, 3, 5]]


def test_the_bundle_command_keeps_names_whole():
    run = RUN | {"system": "a'; $(b)", "variant": "n=1 m=2"}
    options = ["--system", run["system"], "--variant", "n=1 m=2", "-o", "recogniser.npz"]
    found = findings([RUN, run])
    assert shlex.split(bundle_command(found, run, "my results"))[2:] == [
        "my results",
        "e",
        *options,
    ]
    assert shlex.split(bundle_command(found, run, "-r"))[2:] == [*options, "--", "-r", "e"]
    assert bundle_command(findings(), RUN, "out") == "scorenorm bundle out e -o recogniser.npz"
    assert bundle_command(found, run | {"bundles": False}, "out") == ""
    for method in (None, "my:plugin"):
        assert bundle_command(findings(method=method), RUN, "out") == ""
    trained = RUN | {"trained_plugins": ["my:Mine"]}
    assert "--plugin my:Mine" in bundle_command(findings(method="my:Mine"), trained, "out")


def test_every_system_is_featured_however_many_there_are():
    runs = [RUN | {"system": name} for name in "abcdefghi"]
    assert findings(runs).featured == runs


def test_a_large_sweep_features_a_few_runs_of_every_system():
    variants = [{"variant": f"n={n}", "protocol_variant": f"n={n}"} for n in range(50)]
    runs = [RUN | {"system": system} | variant for system in "ab" for variant in variants]
    assert [run["system"] for run in findings(runs).featured] == list("aaabbb")


def test_a_long_list_of_omissions_is_counted_in_full_and_cut():
    notes = [Note("utterance", f"<b>{n}", f"the lexicon lacks {str(n)!r}") for n in range(5000)]
    html = page(
        [Chapter(findings(), notes, [])], {"config": {}, "versions": {}, "data": {}}, "results"
    )
    assert "<b>5,000 utterances</b>: the lexicon lacks …" in html
    assert html.count("&lt;b&gt;") == MOST_NAMES


def test_tables_drop_the_digits_that_differ_between_processors():
    def table(value):
        return dict(table_files([Chapter(findings(value=value), [], [])]))["recommendation.csv"]

    assert table(0.1 + 0.2) == table(0.3) != table(0.300001)
    assert table(-1e-16) == table(0.0)


@pytest.mark.parametrize("method", ["none", "ucn"])
def test_a_fusions_unnormalised_row_is_not_called_raw(method):
    run = RUN | {"fusion": True}
    found = findings([run], method=method, cohort_size=2 if method == "ucn" else None)
    advice = advise(found, run)
    words = " ".join([advice.headline, *advice.sentences, *advice.details]).lower()
    assert "unnormalised scores" in words and "raw" not in words
    row = run | {"method": "none", "cohort_size": None}
    assert found.method_name(row) == "No normalisation"
    assert found.method_name(row | {"system": "plain"}) == "Raw scores"


def test_a_cost_is_quoted_with_the_costs_that_define_it():
    row = RUN | {"method": "none", "recommended": True}
    found = findings(tables={"metrics": [row]}, metric="min_dcf")
    assert found.metric_name == "minDCF at prior 0.01"
    found.outline["effective_prior"] = 10 * 0.01 / (10 * 0.01 + 0.99)
    assert found.metric_name == "minDCF at prior 0.01 with Cmiss/Cfa = 10"
    assert "prior of 0.01 with Cmiss/Cfa = 10." in task_tables(found)["metrics"].caption

"""Wording and tables from a conclusion that is written by hand."""

import pytest

from scorenorm.evaluation.tables import Conclusion, EerRow, Recommendation
from scorenorm.report.advice import advise
from scorenorm.report.files import table_files
from scorenorm.report.findings import Findings
from scorenorm.report.frames import table_frame
from scorenorm.report.page import MOST_NAMES, Chapter, page
from scorenorm.report.paper_tables import methods_table
from scorenorm.store.notes import Note

RUN = {"system": "s", "variant": "", "protocol_variant": "", "repeat": 0}
RUN |= {"adaptation": None, "enrol_utterances": None}
# K = 1 wins the first repeat, and K = 2 the mean.
EERS = {None: (10, 14), 1: (2, 9), 2: (4, 6), 3: (6, 6), 4: (9, 9), 5: (7, 7)}


def findings(runs=(RUN,), **changes):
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
    tables = {name: [] for name in Conclusion.__annotations__}
    tables |= {"eer": eer, "recommendation": [best | run | changes for run in runs]}
    tables = {name: table_frame(name, rows) for name, rows in tables.items()}
    outline = {"name": "e", "task": "verification", "synthetic": False, "repeats": 2}
    return Findings(
        outline | {"target_prior": 0.01, "false_alarm_rate": 0.01, "runs": runs}, tables
    )


def test_a_significant_gain_in_words():
    advice = advise(findings(), RUN)
    assert advice.headline == "Use ucn, K = 2"
    assert advice.sentences == [
        "The EER is 5.00 % (95 % interval 3.00 to 8.00), the mean of 2 repeats.",
        "On held-out speakers, who chose neither the method nor K, expect 5.50 % (3.00 to 9.00).",
        "For 1 % false alarms with ucn, K = 2, accept scores from 1.25. "
        "Expect false alarms of 1.10 % (0.50 to 2.00) and misses of 9.00 %.",
        "Raw scores give 12.00 %, so the gain is 7.00 points (simultaneous interval 2.00 to 11.00; "
        "58 % relative), which is significant.",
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
    assert "significantly worse" not in " ".join(advice.sentences)


def test_the_wide_table_takes_the_size_with_the_best_mean_over_repeats():
    table = methods_table([findings(ties=["none"])])
    assert table.cells.to_numpy().tolist() == [
        ["none", "12.00 ± 2.83 †"],
        ["ucn", "5.00 ± 1.41 (2)"],
    ]
    assert table.bold == {(1, 1)}


def test_a_large_sweep_features_a_few_runs_of_every_system():
    variants = [{"variant": f"n={n}", "protocol_variant": f"n={n}"} for n in range(50)]
    runs = [RUN | {"system": system} | variant for system in "ab" for variant in variants]
    assert [run["system"] for run in findings(runs).featured] == list("aaabbb")


def test_a_long_list_of_omissions_is_counted_in_full_and_cut():
    notes = [Note("utterance", f"<b>{n}", f"the lexicon lacks {str(n)!r}") for n in range(5000)]
    html = page([Chapter(findings(), notes, [])], {"config": {}, "versions": {}, "data": {}})
    assert "<b>5,000 utterances</b>: the lexicon lacks …" in html
    assert html.count("&lt;b&gt;") == MOST_NAMES


def test_tables_drop_the_digits_that_differ_between_processors():
    def table(value):
        return dict(table_files([Chapter(findings(value=value), [], [])]))["recommendation.csv"]

    assert table(0.1 + 0.2) == table(0.3) != table(0.300001)
    assert table(-1e-16) == table(0.0)

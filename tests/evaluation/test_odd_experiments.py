"""Tiny, perfect, constant and uneven experiments, and the warnings that they give."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scored_runs import concluded, fused, stored_run, verification_trials, with_method

from scorenorm.evaluation.placed_warnings import placed_warnings
from scorenorm.store.notes import Note

KINDS = {
    "perfect": lambda target, noise: 50 * target + noise,
    "nearly perfect": lambda target, noise: 5.5 * target + noise,
    "fair": lambda target, noise: 2 * target + noise,
    "coarse": lambda target, noise: np.round(target + noise / 2),
    "constant": lambda target, noise: 0 * noise,
    "flipped": lambda target, noise: noise - 50 * target,
}
METHODS = "none", "wmn", "cn", "ucn", "tnorm", "tnorm_phone", "tnorm_state"


@pytest.mark.filterwarnings("ignore::scorenorm.errors.ScorenormWarning", "error::RuntimeWarning")
@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    speakers=st.lists(st.sampled_from([2, 6, 10, 14]), min_size=2, max_size=2),
    kinds=st.lists(st.sampled_from(list(KINDS)), min_size=len(METHODS), max_size=len(METHODS)),
    objective=st.sampled_from(["eer", "min_dcf", "miss_at_fa"]),
)
def test_a_sweep_with_repeats_gives_plain_finite_tables(
    tmp_path_factory, speakers, kinds, objective
):
    folder, rng = tmp_path_factory.mktemp("odd"), np.random.default_rng(0)
    runs, outlines = [], []
    for adaptation in "mllr", "baum_welch":
        for repeat, count in enumerate(speakers):
            trials = verification_trials(count, tests_each=3)
            methods = {
                method: KINDS[kind](trials.target, rng.normal(size=len(trials.target)))
                for method, kind in zip(METHODS, kinds, strict=True)
            }
            methods |= {name: {1: methods[name], 2: methods["wmn"]} for name in ("cn", "ucn")}
            run = stored_run(folder, trials, methods["none"], methods)
            runs.append(with_method(run, "fused", fused(folder, run)))
            settings = {"type": "hmm", "adaptation": adaptation}
            outlines.append({"variant": adaptation, "repeat": repeat, "system_settings": settings})
    tables = concluded(folder, *runs, outlines=outlines, task="prompted", name=objective)
    json.dumps(tables, allow_nan=False)
    for row in tables["comparisons"] + tables["claims"]:
        if row["difference_low"] is not None:
            assert row["difference_low"] <= row["difference_high"]
    if min(speakers) < 10:
        assert {claim["verdict"] for claim in tables["claims"]} == {"undecided"}
        assert {row["real"] for row in tables["recommendation"]} == {None}


@pytest.mark.parametrize(
    ("concerned", "reason"),
    [
        (range(8), "Take care."),
        (range(4, 8), "System b: Take care."),
        ([0, 1, 6], "System a (n=1), b (n=2) in repeat 0: Take care."),
    ],
)
def test_a_warning_names_the_runs_that_it_concerns(concerned, reason):
    runs = [
        {"system": system, "variant": f"n={n}", "repeat": repeat}
        for system in "ab"
        for n in (1, 2)
        for repeat in (0, 1)
    ]
    notes = [Note("speaker", "x", "too short"), Note("warning", "", "Take care.")]
    evaluations = [SimpleNamespace(notes=notes * (run in concerned)) for run in range(8)]
    placed = placed_warnings(notes, runs, evaluations)
    assert [note.reason for note in placed] == ["too short", reason]

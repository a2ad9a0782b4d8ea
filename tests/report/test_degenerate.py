"""Scores at the edge of what can be plotted or advised on."""

import pytest

from running import run_config

SCORES = {
    "perfect": lambda model, test: float(model == test),
    "flipped": lambda model, test: -float(model == test),
}


def run(folder, score, *, task, speakers=3):
    """Each speaker has two tests, and the last one is not enrolled."""
    pairs = [(m, t, take) for m in range(speakers - 1) for t in range(speakers) for take in "ab"]
    (folder / "trials").write_text("".join(f"m{m} t{t}{x} {int(m == t)}\n" for m, t, x in pairs))
    (folder / "scores").write_text("".join(f"m{m} t{t}{x} {score(m, t)}\n" for m, t, x in pairs))
    experiment = {
        "task": task,
        "trials": str(folder / "trials"),
        "systems": {"s": {"type": "scores", "scores": str(folder / "scores")}},
        "methods": ["tnorm", "ucn", "fused"] if task == "open_set" else ["none"],
        "cohort_sizes": "all",
    }
    results = run_config({"results": str(folder / "results"), "experiments": {"e": experiment}})
    return (results / "report.html").read_text(encoding="utf-8"), results


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
def test_an_open_set_without_errors_or_a_listed_baseline_claims_no_gain(tmp_path):
    page, results = run(tmp_path, SCORES["perfect"], task="open_set", speakers=4)
    assert "<li>The OSI-EER is 0.00 %." in page
    assert "significantly worse" not in page
    assert "†" not in (results / "tables/methods.md").read_text("utf-8")
    assert (results / "plots/e/s.det.png").exists()


def test_an_open_set_that_identifies_nobody_says_so(tmp_path):
    page, _ = run(tmp_path, SCORES["flipped"], task="open_set")
    assert "No method can be recommended" in page
    assert "No plots of their own: s." in page


def test_the_warning_of_a_flipped_sign_stands_by_the_recommendation(tmp_path):
    page, _ = run(tmp_path, SCORES["flipped"], task="verification")
    assert page.index("sign may be flipped") < page.index("<h2>Each system")
    assert "Only raw scores were evaluated" in page


def test_a_warning_about_one_of_two_systems_names_it(tmp_path):
    pairs = [(m, t) for m in range(3) for t in range(3)]
    (tmp_path / "trials").write_text("".join(f"m{m} t{t} {int(m == t)}\n" for m, t in pairs))
    for name, score in SCORES.items():
        (tmp_path / name).write_text("".join(f"m{m} t{t} {score(m, t)}\n" for m, t in pairs))
    systems = {name: {"type": "scores", "scores": str(tmp_path / name)} for name in SCORES}
    experiment = {"task": "verification", "trials": str(tmp_path / "trials"), "methods": ["none"]}
    experiments = {"e": experiment | {"systems": systems}}
    config = {"results": str(tmp_path / "results"), "experiments": experiments}
    (conclusion,) = run_config(config, until="conclude")
    (note,) = (note for note in conclusion.notes if "sign may be" in note.reason)
    assert note.reason.startswith("System flipped: ")

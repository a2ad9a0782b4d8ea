import json
import subprocess
import sys

import numpy as np
import pytest

from scorenorm.cli.eval import evaluate
from scorenorm.errors import ScorenormError, ScorenormWarning


@pytest.fixture
def figures(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def figures(scores, **files):
        for name, text in {"scores": scores, **files}.items():
            (tmp_path / name).write_text(text)
        evaluate("scores", as_json=True, **{name: name for name in files})
        return json.loads(capsys.readouterr().out)

    return figures


def test_it_replaces_compute_eer_in_a_pipe():
    lines = "2 target\n4 target\n5 target\n0 nontarget\n1 nontarget\n3 nontarget\n6 nontarget\n"
    command = [sys.executable, "-c", "from scorenorm.cli.main import main; main()"]
    done = subprocess.run(
        [*command, "eval", "-", "--eer-only"], input=lines, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "33.33\n", "")


def test_a_key_is_joined_by_id_and_decides_what_counts(figures):
    with pytest.warns(ScorenormWarning) as caught:
        row = figures(
            "m w 2.0\nm v 9.0\nm x 3.0\nm y 0.0\nm z 1.0\n", key="1 m z\n0 m y\n1 m x\n0 m w\n"
        )
    assert (row["eer_pct"], row["rocch_eer_pct"], row["n_target"]) == (50, 25, 2)
    assert row["eer_low_pct"] is None and "No interval" in row["note"]
    assert any("1 scores are not in key" in str(warning.message) for warning in caught)


def test_misidentified_tests_give_osie_and_leave_the_eer(figures):
    row = figures("m t1 3.0 target\nm t2 9.0 misidentified\nn t3 2.0 target\nn t4 1.0 nontarget\n")
    assert row["osie_pct"] == pytest.approx(100 / 3)
    assert (row["eer_pct"], row["n_target"], row["n_nontarget"]) == (0, 2, 1)


def test_speakers_give_an_interval_that_ignores_the_order_of_lines(figures):
    random = np.random.default_rng(0)
    lines = [
        f"s{m} s{t}-{n} {random.normal(2 * (m == t)):.4f} {int(m == t)}\n"
        for m, t, n in np.ndindex(12, 12, 4)
    ]
    speakers = "".join(f"s{t}-{n} s{t}\n" for t, n in np.ndindex(12, 4))
    row = figures("".join(lines), speakers=speakers)
    assert row["eer_low_pct"] < row["eer_pct"] < row["eer_high_pct"]
    assert figures("".join(lines[::-1]), speakers=speakers) == row


def test_distances_are_pointed_out(figures):
    with pytest.warns(ScorenormWarning, match="flipped"):
        assert figures("0.1 target\n0.9 nontarget\n")["eer_pct"] == 100


@pytest.mark.parametrize(
    ("scores", "files", "message"),
    [
        ("0.5 target\n", {}, "no non-target trial"),
        ("m t 0.5\n", {}, "--key"),
        ("m t 0.5 0.6\n", {}, "--columns"),
        ("m t 0.5\nm u 0.1\n", {"key": "1 t m\n0 u m\n"}, "other way round"),
        ("0.5 target\n0.1 nontarget\n", {"speakers": "u s\n"}, "no ids"),
        ("m t 0.5 misidentified\nm u 0.1 nontarget\n", {}, "misidentified"),
    ],
)
@pytest.mark.filterwarnings("ignore::scorenorm.errors.ScorenormWarning")
def test_no_figure_is_printed_for_unusable_scores(figures, scores, files, message):
    with pytest.raises(ScorenormError, match=message):
        figures(scores, **files)


def test_an_open_set_grid_is_judged_by_its_winners(tmp_path, capsys):
    grid = ["a t1 3 target", "b t1 0 imp", "a t2 2 imp", "b t2 1 target", "a u 1 imp", "b u 0 imp"]
    path = tmp_path / "scores"
    path.write_text("\n".join(grid) + "\n")
    evaluate(str(path), open_set=True, as_json=True)
    row = json.loads(capsys.readouterr().out)
    assert (row["osie_pct"], row["n_target"], row["n_nontarget"]) == (50, 1, 1)
    path.write_text("\n".join(grid[:-1]) + "\n")
    with pytest.raises(ScorenormError, match="5 scores of 3 tests and 2 models"):
        evaluate(str(path), open_set=True)

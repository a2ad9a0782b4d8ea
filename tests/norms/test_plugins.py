import os
import py_compile
import shutil
from pathlib import Path

import kaldiio
import numpy as np
import pytest
import yaml
from scipy.stats import median_abs_deviation
from vectors import cosine, example, write, write_embeddings

from scorenorm.errors import ScorenormError
from scorenorm.norms.families.plugin import Plugin
from scorenorm.norms.normalised import Normalised
from scorenorm.store.code import PACKAGE
from scorenorm.store.user_code import plugin_files

from running import run_config


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_embeddings()


def put(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text)


def run(method, **experiment):
    config = yaml.safe_load(example("plugins.md", "yaml"))
    assert "robust:robust_tnorm" in config["experiments"]["mine"]["methods"]
    config["experiments"]["mine"].update(methods=[method], **experiment)
    artifacts = run_config(config, until="normalise")
    return next(artifact for artifact in artifacts if artifact.json("method") == method)


def test_the_documented_example_runs(data):
    vectors, cohort, pairs = data
    put("robust.py", example("plugins.md", "python"))
    result = Normalised(run("robust:robust_tnorm", cohort_sizes="log"))
    assert result.sizes == [3, 5, 7, 10, 15, 20, 24]
    model, test = (vectors[name] for name in pairs[0])
    best = sorted(cosine(test, member) for member in cohort.values())[-10:]
    expected = (cosine(model, test) - np.median(best)) / median_abs_deviation(best)
    assert result.scores(10)[0] == pytest.approx(expected, rel=1e-4)


def test_a_plugin_is_warned_of_a_tiny_cohort(data):
    put("robust.py", example("plugins.md", "python"))
    kaldiio.save_ark("cohort.ark", dict(list(data[1].items())[:4]))
    notes = run("robust:robust_tnorm", cohort_sizes=[3]).notes
    assert any("only 4 members" in note.reason for note in notes)


def test_the_documented_example_on_vectors_runs(data):
    vectors, cohort, pairs = data
    put("recentre.py", example("plugins.md", "python", 1))
    scores = Normalised(run("recentre:recentred", cohort_sizes=[4])).scores(4)

    def moved(name):
        best = sorted(cohort.values(), key=lambda member: cosine(vectors[name], member))[-4:]
        own, *members = (each / np.linalg.norm(each) for each in (vectors[name], *best))
        return own - np.mean(members, axis=0)

    assert scores == pytest.approx([cosine(moved(m), moved(t)) for m, t in pairs], abs=1e-5)


def test_a_plugin_reads_the_speakers_table(data):
    vectors, _, pairs = data
    value = {name: row + 1 for row, name in enumerate(vectors)}
    rows = [(name, name[:2], value[name], -3 * value[name], "hall") for name in vectors]
    write("utt2spk", [("id", "speaker", "duration", "snr", "room"), *rows])
    put("noisy.py", "def f(raw): return raw.test_table.eval('duration + snr')[raw.decisions.test]")
    expected = [-2 * value[test] for _, test in pairs]
    assert Normalised(run("noisy:f")).scores(None).tolist() == expected


@pytest.mark.parametrize("edited", ["mine/method.py", "mine/parts.py", "late.py"])
def test_an_edit_that_keeps_size_and_mtime_is_never_stale(edited):
    put(
        "mine/method.py",
        "from .parts import A\ndef f(raw):\n import late\n"
        " return 0 * raw.decisions.score + A + late.B + 1\n",
    )
    put("mine/parts.py", "A = 1\n")
    put("late.py", "B = 1\n")
    assert Normalised(run("mine.method:f")).scores(None)[0] == 3
    py_compile.compile(edited)
    before = os.stat(edited)
    put(edited, Path(edited).read_text().replace("1", "5"))
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert Normalised(run("mine.method:f")).scores(None)[0] == 7


def test_an_edit_to_a_public_function_reruns_only_plugins(monkeypatch):
    put("mine.py", "from scorenorm import eer\ndef f(raw): return raw.decisions.score")
    shutil.copytree(PACKAGE, "copy/scorenorm", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr("scorenorm.store.code.PACKAGE", Path("copy/scorenorm"))
    plugged, built_in = run("mine:f").path, run("snorm").path
    with open("copy/scorenorm/metrics/detection.py", "a") as source:
        source.write("EDITED = True\n")
    assert run("mine:f").path != plugged
    assert run("snorm").path == built_in


def test_only_the_users_files_are_watched():
    put("pkg/__init__.py", "")
    put(
        "pkg/a.py",
        "import json, numpy\nfrom pkg import b\nf = lambda raw: 0\nf.files = ['utt2spk']",
    )
    put("pkg/b.py", "import pkg.a")
    put("pkg/unused.py", "")
    assert plugin_files("pkg.a:f") == ["pkg/__init__.py", "pkg/a.py", "pkg/b.py", "utt2spk"]


def test_cohort_sizes_do_not_rerun_a_method_without_them():
    put("mine.py", "def f(raw): return raw.decisions.score")
    for method in ("mine:f", "snorm"):
        assert run(method, cohort_sizes=[3]).path == run(method, cohort_sizes="all").path
    assert run("ucn", cohort_sizes=[3]).path != run("ucn", cohort_sizes="all").path


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("absent:f", "", "no absent.py in the working folder"),
        ("mine.py:f", "", "`module:function`"),
        ("dir/mine:f", "", "`module:function`"),
        ("mine:shrunc", "def shrunk(raw): pass", "Did you mean `shrunk`"),
        ("mine:f", "def f(raw:", r"SyntaxError.*mine.py, line 1"),
        ("mine:f", "\nimport not_there", "mine.py, line 2: ModuleNotFoundError"),
        ("mine:f", "raise SystemExit(0)", "SystemExit"),
        ("mine:f", "def f(raw, k): pass", r"`\(raw, size\)`"),
        ("mine:f", "def f(raw, size): pass\nf.pool = 'all'", "'cohort' or 'watchlist'"),
    ],
)
def test_a_plugin_that_cannot_run_is_refused_by_the_check(name, code, message):
    put("mine.py", code)
    with pytest.raises(ScorenormError, match=message):
        Plugin.named(name)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return raw.decisions.score[1:]", r"shape \(275,\).* shape \(276,\)"),
        ("pass", "returned None"),
        ("return raw.decisions.score * float('nan')", "276 scores that are not finite"),
        ("return 1 / 0", "mine.py, line 2: ZeroDivisionError"),
        ("raw.decisions.score[0] = 0", "read-only"),
    ],
)
def test_a_plugin_that_fails_is_named_and_leaves_nothing(body, message):
    put("mine.py", f"def f(raw):\n    {body}\n")
    with pytest.raises(ScorenormError, match=f"`mine:f`.*{message}"):
        run("mine:f")
    assert not list(Path().rglob(".partial*"))

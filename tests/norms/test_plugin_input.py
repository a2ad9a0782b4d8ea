"""A plug-in cannot read the answers, and still gets scores that belong together."""

from pathlib import Path
from runpy import run_path

import numpy as np
import pytest
from scipy.stats import spearmanr
from typer import Typer
from typer.testing import CliRunner
from vectors import speaker_of, write, write_embeddings

from scorenorm.backends.cosine import Cosine
from scorenorm.backends.embedded import Embedded
from scorenorm.cli.norm import normalise
from scorenorm.errors import ScorenormWarning
from scorenorm.norms.apply import apply_method
from scorenorm.norms.plugin_input import blinded, described
from scorenorm.protocols.trials import Side
from scorenorm.scores import Conditions, Decisions, RawScores

from running import normalised

MODELS, STRANGERS, EACH = 12, 12, 6
TESTS = (MODELS + STRANGERS) * EACH
COLUMNS = {
    "client": lambda speaker, take: f"c{speaker * 37 % 101}",
    "pin": lambda speaker, take: str(speaker * 37 % 101),
    "chapter": lambda speaker, take: str(10 * speaker + take // 3),
    "path": lambda speaker, take: f"take{take}_of_{speaker}.wav",
    "role": lambda speaker, take: "known" if speaker < MODELS else "stranger",
    "snr": lambda speaker, take: str(np.sin(speaker * 9 + take)),
    "room": lambda speaker, take: "abc"[(speaker + take) % 3],
    "accent": lambda speaker, take: "xy"[speaker % 2],
}


def side(rows, condition):
    return Side(
        [f"{1272 + speaker}-{take}" for speaker, take in rows],
        [str(1272 + speaker) for speaker, _ in rows],
        ["fm"[speaker % 2] for speaker, _ in rows],
        [condition(*row) for row in rows],
        [3.0 + take for _, take in rows],
        columns={name: [cell(*row) for row in rows] for name, cell in COLUMNS.items()},
    )


def open_set(condition=COLUMNS["room"]):
    """Sorted by speaker, and with the strangers last."""
    rng = np.random.default_rng(0)
    models = side([(speaker, EACH) for speaker in range(MODELS)], condition)
    tests = side([divmod(test, EACH) for test in range(TESTS)], condition)
    vectors = Cosine().transform(np.float32(rng.normal(size=(MODELS + TESTS + 9, 5))))
    rows = np.arange(MODELS), MODELS + np.arange(TESTS)
    embedded = Embedded(Cosine(), vectors[:-9], *rows, vectors[-9:])
    watchlist, known = vectors[rows[1]] @ vectors[rows[0]].T, np.arange(MODELS * EACH)
    raw = RawScores(
        Decisions.of_best(watchlist, known // EACH, known),
        watchlist,
        vectors[rows[0]] @ vectors[rows[0]].T,
        rng.normal(size=TESTS),
        embedded.cohort,
        Conditions.of_labels(["a"] * 9, tests.conditions),
    )
    return described(raw, models, tests, embedded)


def test_no_label_speaker_or_column_that_stands_for_them_is_given():
    given, _ = blinded(open_set())
    assert not given.decisions.label.any()
    assert not hasattr(given, "sides") and not hasattr(given, "embedded")
    with pytest.warns(ScorenormWarning, match="'client', 'pin', 'chapter', 'path', 'role' of"):
        tables = given.model_table, given.test_table
    for table in tables:
        kept = {"id", "speaker", "gender", "condition", "duration", "snr", "room", "accent"}
        assert set(table) == kept
        assert not any(table["speaker"]) and not table["id"].str.contains("12[789].").any()
        assert {*table["gender"]} == {"f", "m"} and table["duration"].min() >= 3


@pytest.mark.filterwarnings("ignore::scorenorm.errors.ScorenormWarning")
def test_a_condition_that_is_the_speaker_is_blanked():
    given, _ = blinded(open_set(condition=COLUMNS["client"]))
    assert given.conditions is None and not any(given.test_table["condition"])


def test_the_order_says_nothing_of_speakers_or_labels():
    raw = open_set()
    given, places = blinded(raw)
    assert given.decisions.test.tolist() == list(range(TESTS))
    assert abs(spearmanr(places, np.arange(TESTS)).statistic) < 0.3
    assert np.mean(given.decisions.model[places] == raw.decisions.model) < 0.5


@pytest.mark.filterwarnings("ignore::scorenorm.errors.ScorenormWarning")
def test_all_that_is_given_is_shuffled_alike(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("everything.py").write_text(
        "def f(raw):\n"
        "    model, test = raw.decisions.model, raw.decisions.test\n"
        "    return (\n"
        "        raw.relative_scores + raw.watchlist[test, model] + raw.watchlist.std(axis=1)\n"
        "        + raw.closeness[model].sum(axis=1) + raw.closeness[model, model]\n"
        "        + raw.cohort.of_models(model)[:, 2] + raw.cohort.of_tests(test)[:, 3]\n"
        "        + raw.conditions.of_tests[test]\n"
        "    )\n"
    )
    raw = open_set()
    [(_, scores)] = apply_method(raw, "open_set", "everything:f", [])
    assert scores == pytest.approx(run_path("everything.py")["f"](raw), abs=1e-5)
    given, places = blinded(raw)
    assert given.test_table["snr"][places].tolist() == pytest.approx(
        list(map(float, raw.sides[1].columns["snr"]))
    )
    assert given.backend.score(given.vectors.models, given.vectors.tests) == pytest.approx(
        given.watchlist, abs=1e-6
    )


def test_norm_gives_a_plugin_the_tables_of_the_workflow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    vectors, _, pairs = write_embeddings()
    snr = {name: round(np.sin(row), 3) for row, name in enumerate(vectors)}
    rows = [(name, speaker_of(name), 2 + int(name[-1]), snr[name]) for name in vectors]
    write("table", [("id", "speaker", "duration", "snr"), *rows])
    Path("mine.py").write_text(
        "def f(raw):\n"
        "    models, tests = raw.model_table['duration'].values, raw.test_table['snr'].values\n"
        "    return models[raw.decisions.model] * tests[raw.decisions.test]\n"
    )
    expected = pytest.approx([(2 + int(model[-1])) * snr[test] for model, test in pairs], abs=1e-6)
    experiment = {"task": "verification", "trials": "trials.txt", "speakers": "table"}
    experiment |= {"systems": {"s": {"type": "embeddings", "vectors": "eval.ark"}}}
    config = {"experiments": {"e": experiment | {"methods": ["mine:f"]}}}
    assert normalised(config)["mine:f"].scores(None) == expected
    app = Typer()
    app.command()(normalise)
    options = "--vectors eval.ark --trials trials.txt --speakers table --method mine:f -o scores"
    CliRunner().invoke(app, options.split(), catch_exceptions=False)
    assert np.loadtxt("scores", usecols=2) == expected

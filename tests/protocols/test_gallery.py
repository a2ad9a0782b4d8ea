from pathlib import Path

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner
from vectors import speaker_of, write, write_embeddings

from scorenorm.cli.main import app
from scorenorm.errors import ScorenormError
from scorenorm.pipeline.config.check import check_config
from scorenorm.pipeline.plan.corpus import plan_corpus
from scorenorm.protocols.gallery import open_set_of
from scorenorm.protocols.trials import Trials
from scorenorm.store.jobs import Plan

from builders import csv_corpus
from running import normalised, read_rows, run_config

LISTS = {"gallery": "gallery", "probes": "probes"}


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    """Five speakers enrol on two vectors each, and three are unknown."""
    monkeypatch.chdir(tmp_path)
    vectors, _, _ = write_embeddings()
    gallery = [name for name in vectors if name[1] < "5" and name[-1] < "2"]
    probes = [name for name in vectors if name not in gallery]
    for path, names in ("gallery", gallery), ("probes", probes):
        write(path, [(name, speaker_of(name)) for name in names])
    write("enrol", [(speaker_of(name), name) for name in gallery])
    write("grid", [(int(t[:2] == f"s{m}"), f"s{m}", t) for t in probes for m in range(5)])
    return vectors, probes


def config(**experiment):
    system = {"type": "embeddings", "vectors": "eval.ark", "cohort": "cohort.ark"}
    defaults = {"task": "open_set", "systems": {"a": system}, "cohort_sizes": [3]}
    return {"experiments": {"e": defaults | experiment}}


def run(until="normalise", **experiment):
    return run_config(config(**experiment), until)


def scores(**experiment):
    stored = normalised(config(**experiment))
    return {method: each.scores(each.sizes[0]) for method, each in stored.items()}


def test_two_lists_give_the_scores_of_the_full_trial_list():
    listed = scores(trials="grid", enrolment="enrol", speakers="utt2spk")
    for method, values in scores(**LISTS).items():
        assert values == pytest.approx(listed[method]), method


@pytest.mark.parametrize(
    "lists", ["--gallery gallery --probes probes", "--trials grid --enrolment enrol"]
)
@pytest.mark.parametrize("method", ["tnorm", "cn --cohort-size 3", "snorm --cohort cohort.ark"])
def test_norm_gives_the_open_set_tasks_scores(data, lists, method):
    command = f"norm --open-set --vectors eval.ark {lists} -o out --method {method}"
    CliRunner().invoke(app, command, catch_exceptions=False)
    winners, tests, values, labels = zip(
        *map(str.split, Path("out").read_text().splitlines()), strict=True
    )
    assert list(tests) == data[1]
    assert np.float64(values) == pytest.approx(scores(**LISTS)[method.split()[0]], abs=1e-5)
    for winner, test, label in zip(winners, tests, labels, strict=True):
        known = "target" if winner == speaker_of(test) else "misidentified"
        assert label == (known if test[1] < "5" else "nontarget")


def test_with_a_corpus_the_lists_name_its_audio(tmp_path):
    rows = read_rows(table := csv_corpus(tmp_path / "corpus", speakers=3, utterances=1, words=2))
    firsts = list({row["speaker"]: row for row in rows}.values())[:2]
    write("gallery", [(row["id"], row["speaker"]) for row in firsts])
    write("probes", [(row["id"], row["speaker"]) for row in rows if row not in firsts])
    experiment = {"task": "open_set", "corpus": "c", "systems": {"g": {"type": "gmm"}}} | LISTS
    config = {"corpora": {"c": {"format": "csv", "path": str(table)}}}
    trials = Trials.load(run_config(config | {"experiments": {"e": experiment}}, "protocol")[0])
    assert trials.models.ids == [row["speaker"] for row in firsts]
    assert len(trials.tests) == len(rows) - 2
    assert min(trials.tests.seconds) > 0


@pytest.mark.parametrize(
    ("probes", "message"),
    [
        ([("s0-0", "s0"), ("s7-0", "s7")], "1 of its utterances are also in gallery: 's0-0'"),
        ([("s0-2", "s0"), ("s1-2", "s1")], "every speaker in it is enrolled"),
        ([("s7-0", "s7"), ("s7-1", "s7")], "none of its speakers, such as 's7'"),
    ],
)
def test_lists_that_cannot_be_judged_are_refused(probes, message):
    write("probes", probes)
    with pytest.raises(ScorenormError, match=message):
        run("protocol", **LISTS)


@pytest.mark.parametrize("path", ["gallery", "probes"])
def test_a_speaker_spelt_two_ways_stops_until_the_names_are_called_exact(path):
    Path(path).write_text(Path(path).read_text().replace(" s0\n", " S0\n", 1))
    with pytest.raises(ScorenormError, match=r"(?=.*'S0')(?=.*'s0').*exact_names"):
        run("protocol", **LISTS)
    run("protocol", **LISTS, exact_names=True)
    norm = "norm --open-set --vectors eval.ark --gallery gallery --probes probes --method none -o -"
    assert "--exact-names" in str(CliRunner().invoke(app, norm).exception)
    assert CliRunner().invoke(app, f"{norm} --exact-names").exit_code == 0


def test_an_accent_stored_in_two_ways_is_one_enrolled_speaker():
    write("gallery", [("u", "Ren\u00e9"), ("v", "Rene\u0301"), ("w", "bob")])
    write("probes", [("x", "eve"), ("y", "Rene\u0301")])
    trials = open_set_of("gallery", "probes")
    assert trials.models.utterances == {"Ren\u00e9": ["u", "v"], "bob": ["w"]}
    assert (trials.model.tolist(), trials.test.tolist()) == ([0], [1])


def test_a_corpus_with_a_speaker_spelt_two_ways_stops(tmp_path):
    for speaker in "anna", "anna.", "Ren\u00e9", "Rene\u0301":
        Path("talk", speaker).mkdir(parents=True)
        soundfile.write(Path("talk", speaker, "a.wav"), np.full(8000, len(speaker) / 9), 8000)

    def speakers(**options):
        corpora = {"c": {"format": "folders", "path": "talk", **options}}
        checked = check_config(config(**LISTS) | {"corpora": corpora})
        return {u.speaker for u in plan_corpus(Plan(tmp_path / "store"), "c", checked).utterances}

    with pytest.raises(ScorenormError, match=r"'anna\.' is spelt almost like 'anna'|like 'anna\.'"):
        speakers()
    assert speakers(exact_names=True) == {"anna", "anna.", "Ren\u00e9"}


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        ({"gallery": "gallery"}, "needs `probes` too"),
        (LISTS | {"task": "verification"}, "Set `task: open_set`"),
        (LISTS | {"trials": "grid"}, "`trials` already lists"),
        (LISTS | {"repeats": 2}, "`gallery` leaves no speakers to draw"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(experiment, message):
    with pytest.raises(ScorenormError, match=message):
        run(**experiment)

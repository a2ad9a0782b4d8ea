"""How the commands take their files and options."""

import json
import os
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import yaml
from typer.testing import CliRunner
from vectors import cosine, save, write, write_embeddings

from scorenorm.cli.main import app
from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.pipeline.config.files import read_config_file
from scorenorm.protocols.trials import Trials
from scorenorm.scores import RawScores

from running import run_config

pytestmark = pytest.mark.filterwarnings("ignore::scorenorm.errors.ScorenormWarning")

# Of each class, one score in three is on the wrong side: an EER of 1/3.
TRIALS = [("a0", "a1", 2.5), ("a0", "a2", 4.5), ("b0", "b1", 5.5)]
TRIALS += [("a0", "b1", 0.5), ("b0", "a1", 1.5), ("b0", "a2", 3.5)]
KEY = [(m, t, "target" if m[0] == t[0] else "nontarget") for m, t, _ in TRIALS]
NORM = "norm --trials trials.txt --cohort cohort.ark -o -"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("scores", TRIALS)
    write("key", KEY)
    write("speakers", [(name, name[0]) for name in ("a0", "a1", "a2", "b0", "b1")])


@pytest.fixture
def piped():
    """The name of a pipe that holds a file's content, as the shell's <(cat FILE) gives."""
    ends = []

    def piped(path):
        reading, writing = os.pipe()
        os.write(writing, Path(path).read_bytes())
        os.close(writing)
        ends.append(reading)
        return f"/dev/fd/{reading}"

    yield piped
    for end in ends:
        os.close(end)


def command(line):
    result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def evaluated(options):
    return json.loads(command(f"eval {options} --json --draws 0"))


def assert_one_third(options):
    row = evaluated(options)
    assert (row["eer_pct"], row["n_target"], row["n_nontarget"]) == (pytest.approx(100 / 3), 3, 3)


def test_labels_come_from_speakers_even_through_pipes(piped):
    assert_one_third(f"{piped('scores')} --speakers {piped('speakers')}")
    write("a", [("a", "a0", "a1", "a2")])
    write("b", [("b0", "b"), ("b1", "b")])
    assert_one_third("scores --speakers a --speakers=b")


def test_an_experiment_takes_its_labels_from_speakers_and_bare_scores_in_order():
    write("pairs", [trial[:2] for trial in TRIALS])
    write("bare", [trial[2:] for trial in TRIALS])
    experiment = {"task": "verification", "trials": "pairs", "speakers": "speakers"}
    config = {
        "experiments": {"e": experiment | {"systems": {"s": {"type": "scores", "scores": "bare"}}}}
    }
    protocol = run_config(config, until="protocol")[0]
    assert Trials.load(protocol).target.tolist() == [True] * 3 + [False] * 3
    [raw] = run_config(config, until="gather")
    assert RawScores.load(raw).decisions.score.tolist() == [trial[2] for trial in TRIALS]


def test_bare_scores_follow_the_key_with_or_without_its_spoofed_trials():
    write("bare", [trial[2:] for trial in TRIALS])
    assert_one_third("bare --key key")
    write("key", [("a0", "fake", "spoof"), *KEY])
    assert_one_third("bare --key key")
    write("bare", [(9.5,), *(trial[2:] for trial in TRIALS)])
    assert_one_third("bare --key key")
    write("bare", [trial[2:] for trial in TRIALS[1:]])
    with pytest.raises(ScorenormError, match="5 scores without ids, for 7 trials"):
        evaluated("bare --key key")


def test_two_files_of_bare_scores():
    write("genuine", [trial[2:] for trial in TRIALS[:3]])
    write("impostor", [trial[2:] for trial in TRIALS[3:]])
    assert_one_third("--targets genuine --nontargets impostor")
    for options in "--targets genuine", "scores --targets genuine --nontargets impostor", "":
        with pytest.raises(ScorenormError, match="--targets and --nontargets"):
            evaluated(options)


@pytest.mark.parametrize("whole_scores", [False, True])
def test_numeric_ids_are_told_from_labels_and_scores_by_the_other_file(whole_scores):
    number = {"a0": 0, "b0": 1, "a1": 5, "a2": 6, "b1": 7}
    write(
        "scores", [(number[m], number[t], int(s * 10) if whole_scores else s) for m, t, s in TRIALS]
    )
    labels = [y if whole_scores else int(y == "target") for *_, y in KEY]
    write(
        "key", [(number[m], number[t], y) for (m, t, _), y in zip(KEY, labels, strict=True)][::-1]
    )
    assert_one_third("scores --key key")


@pytest.mark.parametrize(
    ("scores", "key", "option"),
    [
        ([(*trial, 0.5) for trial in TRIALS], KEY, "--columns"),
        ([(t, m, s) for m, t, s in TRIALS], KEY, "--columns"),
        (TRIALS, [(*trial, "target") for trial in KEY], "--key-columns"),
    ],
)
def test_the_roles_that_a_message_suggests_work(scores, key, option):
    write("scores", scores)
    write("key", key)
    with pytest.raises(ScorenormError, match="columns` option") as refusal:
        evaluated("scores --key key")
    roles = re.search(r"such as ([a-z,]+[a-z])", str(refusal.value))[1]
    assert_one_third(f"scores --key key {option} {roles}")


def test_one_winner_per_test():
    winners = [("a1", 3.5, "a"), ("a2", 1.5, "a"), ("b1", 2.5, "a"), ("b2", 4.5, "b")]
    winners += [("c1", 2.0, "a"), ("x1", 0.5, "b")]
    write("winners", winners)
    write("speakers", [(name, name[0]) for name, *_ in winners])
    with pytest.warns(ScorenormWarning, match="add `--open-set`"):
        evaluated("winners --speakers speakers")
    with pytest.warns(ScorenormWarning, match="the 2 models that win.*--enrolment"):
        row = evaluated("winners --speakers speakers --open-set")
    assert (row["osie_pct"], row["n_target"], row["n_nontarget"]) == (25, 3, 2)
    write("enrolled", [(name, f"{name}0") for name in "abc"])
    write("key", [(int(m == t[0]), m, t) for m in "abc" for t, *_ in winners])
    for truth in "--speakers speakers --enrolment enrolled", "--key key":
        row = evaluated(f"winners --open-set {truth}")
        assert (row["osie_pct"], row["n_target"], row["n_nontarget"]) == (40, 3, 1)


def test_labels_that_a_threshold_reproduces_are_doubted_and_a_key_overrules_them():
    write("scores", [(*trial, trial[2] > 3) for trial in TRIALS])
    with pytest.warns(ScorenormWarning, match="system's own decisions.*--key"):
        assert evaluated("scores")["eer_pct"] == 0
    assert_one_third("scores --key key")


def test_an_identity_utt2spk_gives_way_to_the_targets():
    write("speakers", [(name, name) for name in ("a1", "a2", "b1")])
    with pytest.warns(ScorenormWarning, match="real speakers"):
        assert_one_third("scores --key key --speakers speakers")


@pytest.mark.parametrize("option", ["--speakers", "--enrolment"])
def test_a_missing_file_is_never_ignored(option):
    with pytest.raises(ScorenormError, match="absent"):
        command(f"eval scores --key key --eer-only {option} absent")


@pytest.mark.parametrize(
    "line",
    [
        "eval scores --key key --key other",
        "eval scores --seed=1 --seed 2",
        "norm -o a --output b",
        "norm -oa -o b",
        "compare --columns a --columns b",
        "check c.yaml --seed 1 --seed 2",
    ],
)
def test_a_repeated_option_is_refused(line):
    with pytest.raises(ScorenormError, match="more than once"):
        command(line)


def test_repeated_vectors_are_merged():
    vectors = list(write_embeddings()[0].items())
    save("a.ark", dict(vectors[:9]))
    save("b.ark", dict(vectors[9:]))
    merged = command(f"{NORM} --method snorm --vectors a.ark --vectors ark:b.ark")
    assert merged == command(f"{NORM} --method snorm --vectors eval.ark")


def test_compare_keeps_merged_and_piped_inputs_for_its_jobs(piped, monkeypatch):
    vectors, cohort, pairs = write_embeddings()
    save("a.ark", dict(list(vectors.items())[:9]))
    save("b.ark", dict(list(vectors.items())[9:]))
    np.save("cohort.npy", list(cohort.values()))
    monkeypatch.setattr("scorenorm.cli.run._launch", lambda *_, **__: None)
    command(
        f"compare --vectors a.ark --vectors ark:b.ark --cohort cohort.npy --methods none "
        f"--methods snorm --trials {piped('trials.txt')}"
    )
    config = yaml.safe_load(next(Path("results/store").rglob("compare*.yaml")).read_text())
    assert config["experiments"]["compare"]["methods"] == ["none", "snorm"]
    [raw] = run_config(config, until="gather")
    expected = [cosine(vectors[model], vectors[test]) for model, test in pairs]
    assert RawScores.load(raw).decisions.score == pytest.approx(expected, abs=1e-5)


def test_a_config_may_be_a_pipe_and_run_keeps_every_config(piped, monkeypatch):
    Path("c.yaml").write_text(
        "experiments: {e: {task: verification, trials: key, "
        "systems: {s: {type: scores, scores: scores}}}}"
    )
    assert "3 target and 3 non-target" in command(f"check {piped('c.yaml')}")
    started = []
    monkeypatch.setattr("scorenorm.cli.run._launch", lambda given, **_: started.extend(given))
    command(f"run {piped('c.yaml')} --configfile c.yaml -n")
    option, copy, second = started[-3:]
    assert (option, Path(copy).read_text(), second) == (
        "--configfile",
        Path("c.yaml").read_text(),
        "c.yaml",
    )


@pytest.mark.parametrize("value", ["2024-13-01", "!!int x", "!!bool x", "!!timestamp x", "0x_"])
def test_a_value_that_yaml_cannot_build_is_named(value):
    Path("c.yaml").write_text(f"results: {value}\n")
    with pytest.raises(ScorenormError, match=r"c\.yaml.*single quotes"):
        read_config_file(Path("c.yaml"))


def test_a_no_break_space_in_a_config_is_named():
    Path("c.yaml").write_text("seed:\xa03\nresults: out\n", "utf-8")
    with pytest.raises(ScorenormError, match=r"c\.yaml:1: .*no-break space"):
        read_config_file(Path("c.yaml"))


@pytest.mark.parametrize(("method", "size"), [("asnorm1 --cohort-size 5", 5), ("snorm", 24)])
def test_wespeakers_format_adds_lengths_and_mean_cohort_scores(method, size):
    vectors, cohort, pairs = write_embeddings()
    np.save("mean.npy", mean := np.full(16, 0.25))
    options = f"{NORM} --vectors eval.ark --mean mean.npy --method {method}"
    plain, full = (command(options + more).splitlines() for more in ("", " --format wespeaker"))
    for pair, short, line in zip(pairs, plain, full, strict=True):
        sides = [vectors[name] - mean for name in pair]
        tops = [sorted(cosine(v, c - mean) for c in cohort.values())[-size:] for v in sides]
        expected = [float(short.split()[2]), *map(np.linalg.norm, sides), *map(np.mean, tops)]
        model, test, score, label, *measures = line.split()
        assert ((model, test), label) == (pair, short.split()[3])
        assert list(map(float, [score, *measures])) == pytest.approx(expected, abs=6e-5)
        assert [len(cell.split(".")[1]) for cell in (score, *measures)] == [5, 4, 4, 4, 4]

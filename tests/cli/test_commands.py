import json

import pytest

import builders
from launching import scorenorm
from running import read_rows


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    files = builders.embeddings(folder)
    done = scorenorm(
        *("compare", "--vectors", files.vectors, "--cohort", files.cohort),
        *("--trials", files.trials, "--speakers", files.utt2spk),
        *("--methods", "none,asnorm1", "--cohort-sizes", "5,20"),
        cwd=folder,
    )
    assert done.returncode == 0, done.stderr
    assert "results/report.html" in done.stdout
    return folder


def test_export_into_eval_gives_the_row_of_the_table(compared):
    exported = scorenorm("export", "results", "compare", "embeddings", "asnorm1", 20, cwd=compared)
    trials = (compared / "trials.txt").read_text().splitlines()
    fields = [line.split() for line in exported.stdout.splitlines()]
    assert [f"{model} {test} {label}" for model, test, _, label in fields] == trials
    arguments = "eval", "-", "--json", "--speakers", "utt2spk"
    measured = json.loads(scorenorm(*arguments, cwd=compared, input=exported.stdout).stdout)
    (row,) = (r for r in read_rows(compared / "results/eer.csv") if r["cohort_size"] == "20")
    for column in ("eer_pct", "eer_low_pct", "eer_high_pct", "min_dcf", "n_target"):
        assert measured[column] == pytest.approx(float(row[column]), abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("results compare embeddings asnorm1", "at these cohort sizes: 5, 20"),
        ("results compare embeddings none 5", "has no cohort size"),
        ("results compare embedings none", "Did you mean `embeddings`"),
        ("elsewhere compare embeddings none", "holds no finished run"),
    ],
)
def test_export_says_what_there_is(compared, arguments, message):
    done = scorenorm("export", *arguments.split(), cwd=compared)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


def test_check_counts_trials_and_finds_an_id_without_a_vector(compared, tmp_path):
    arguments = "check", "results/store/compare.yaml"
    assert "80 target and 1,520 non-target trials" in scorenorm(*arguments, cwd=compared).stdout

    files = builders.embeddings(tmp_path)
    with files.trials.open("a") as trials:
        trials.write("eval000-0 stranger nontarget\n")
    (tmp_path / "c.yaml").write_text(
        "experiments: {e: {task: verification, trials: trials.txt, "
        "systems: {s: {type: embeddings, vectors: eval.ark}}}}"
    )
    done = scorenorm("check", "c.yaml", cwd=tmp_path)
    assert done.returncode == 1
    assert "'stranger'" in done.stdout


def test_init_never_overwrites_and_check_states_the_download(tmp_path):
    assert scorenorm("init", "open", cwd=tmp_path).returncode == 0
    written = (tmp_path / "config.yaml").read_text()
    again = scorenorm("init", cwd=tmp_path)
    assert again.returncode == 1
    assert "exists already" in again.stderr
    assert (tmp_path / "config.yaml").read_text() == written
    assert "will download 6,387 MB" in scorenorm("check", "config.yaml", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--configfile gone.yaml -n", "gone.yaml: No such file"),
        ("--config seed 3", "--config takes key=value, not 'seed'"),
        ("--config experiments.a.methods=snorm", "--config takes top-level keys"),
        ("bad.yaml", "bad.yaml:2: not valid"),
    ],
)
def test_run_names_a_config_that_cannot_be_read(tmp_path, arguments, message):
    (tmp_path / "bad.yaml").write_text("experiments: [\n")
    done = scorenorm("run", *arguments.split(), cwd=tmp_path)
    assert done.stderr.startswith(f"error: {message}")


def test_check_finds_a_size_above_the_cohort_and_tuning_on_the_same_speakers(compared):
    (compared / "faulty.yaml").write_text(
        "results: faulty\nexperiments:\n"
        "  a: &a {task: verification, trials: trials.txt, speakers: utt2spk, cohort_sizes: [300],\n"
        "    systems: {s: {type: embeddings, vectors: eval.ark, cohort: cohort.ark}}}\n"
        "  b: {<<: *a, cohort_sizes: [5], tune_on: a}\n"
    )
    said = scorenorm("check", "faulty.yaml", cwd=compared).stdout
    assert "size of 300, but there are only 60" in said
    assert "`tune_on` shares 20 speakers" in said

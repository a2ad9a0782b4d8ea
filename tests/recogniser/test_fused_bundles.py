"""Quality measures and several systems in one bundle."""

from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner
from vectors import save, speaker_of, write

from scorenorm import Recogniser, ScorenormError
from scorenorm.cli.main import app
from scorenorm.evaluation.stored_results import find_run
from scorenorm.recogniser.build import build_bundle

from running import read_rows, run_config

pytestmark = pytest.mark.filterwarnings("error::scorenorm.ScorenormWarning")


@pytest.fixture(scope="module")
def study(finished, tmp_path_factory):
    """Systems `a` and `b` share vectors, and `c` has others of the same length."""
    source, vectors = finished
    folder, rng = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    other = {name: np.float32(vector + rng.normal(size=24)) for name, vector in vectors.items()}
    details = {n: {"duration": 2 + i % 5, "snr": 3 * (i % 7)} for i, n in enumerate(vectors)}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        save("other.ark", other)
        rows = [(name, speaker_of(name), *each.values()) for name, each in details.items()]
        write("eval.csv", [("id", "speaker", "duration", "SNR"), *rows])
        a = {
            "type": "embeddings",
            "vectors": f"{source}/eval.ark",
            "cohort": f"{source}/cohort.ark",
        }
        systems = {
            "a": a,
            "b": a | {"mean": f"{source}/mean.npy"},
            "c": a | {"vectors": "other.ark"},
        }
        systems["all"] = {"type": "fusion", "of": ["a", "b", "c"]}
        common = {"speakers": "eval.csv", "quality": ["SNR"], "cohort_sizes": [10]}
        common |= {
            "methods": ["none", "qmf", "fused"],
            "bootstrap_draws": 0,
            "false_alarm_rate": 0.05,
        }
        lists = {"gallery": f"{source}/gallery", "probes": f"{source}/probes"}
        experiments = {
            "pairs": {"task": "verification", "trials": f"{source}/trials", "systems": systems}
            | common,
            "watch": {"task": "open_set", "systems": systems} | lists | common,
        }
        run_config({"experiments": experiments}, plots=False)
    return folder, {n: {"a": vectors[n], "c": other[n]} for n in vectors}, details


@pytest.mark.parametrize(
    ("experiment", "system", "method"),
    [
        *(("pairs", "all", method) for method in ("none", "qmf", "fused")),
        *(("watch", "a", method) for method in ("qmf", "fused")),
        *(("watch", "all", method) for method in ("none", "fused")),
    ],
)
def test_fitted_rows_score_as_refitted_also_after_enrolling_again(
    study, experiment, system, method, tmp_path
):
    folder, samples, details = study
    Recogniser(build_bundle(folder / "results", experiment, system=system, method=method)).save(
        tmp_path / "b.npz"
    )
    recogniser, run = (
        Recogniser.load(tmp_path / "b.npz"),
        find_run(folder / "results", experiment, system).scored(),
    )
    models, tests, decisions = run.trials.models, run.trials.tests, run.decisions

    def sample(name):
        return samples[name] if system == "all" else samples[name]["a"]

    name, threshold = models.ids[0], recogniser.threshold
    measures = {"duration": models.seconds[0]}
    weighs_snr = method != "none"
    measures |= {"snr": float(models.columns["SNR"][0])} if weighs_snr else {}
    recogniser.remove(name)
    recogniser.enrol(name, list(map(sample, models.utterances.get(name, [name]))), **measures)
    assert experiment == "watch" or recogniser.threshold == pytest.approx(threshold, abs=1e-3)
    expected = run.training_scores(next(row for row in run.rows if row.method == method), run)
    for trial in [0, 1, 2, *range(3, len(expected), 97)]:
        test = tests.ids[decisions.test[trial]]
        given = details[test] if weighs_snr else {}
        match = recogniser.verify(models.ids[decisions.model[trial]], sample(test), **given)
        uncorrected = match.score - recogniser.corrections[match.speaker]
        assert uncorrected == pytest.approx(expected[trial], abs=1e-3)


def test_the_members_of_an_open_set_fusion_choose_one_winner(study):
    folder, samples, details = study
    fused = find_run(folder / "results", "watch", "all").scored()
    members = (find_run(folder / "results", "watch", name).scored() for name in "abc")
    tables = [run.raw.array("watchlist") for run in members]
    winners = sum(table / np.median(table.std(axis=1)) for table in tables).argmax(axis=1)
    assert fused.decisions.model.tolist() == winners.tolist()
    assert all((winners != table.argmax(axis=1)).any() for table in tables)
    shorter = read_rows(folder / "results" / "watchlist.csv")  # need a system's own table of scores
    assert {row["system"] for row in shorter} == set("abc")

    recogniser = Recogniser(build_bundle(folder / "results", "watch", system="all", method="fused"))
    tests = fused.trials.tests.ids
    matches = recogniser.identify_all([samples[t] for t in tests], [details[t] for t in tests])
    assert [match.speaker for match in matches] == [fused.trials.models.ids[w] for w in winners]
    row = next(row for row in fused.rows if row.method == "fused")
    scores = [match.score for match in matches]
    assert scores == pytest.approx(fused.training_scores(row, fused), abs=1e-3)


def test_each_member_gets_its_own_vectors(study, finished, monkeypatch):
    folder, samples, _ = study
    monkeypatch.chdir(folder)

    def run(command):
        return CliRunner().invoke(app, command, catch_exceptions=False).stdout

    run("bundle results pairs --system all --method fused -o b.npz")
    given = f"--vectors b={finished[0]}/eval.ark --vectors c=other.ark --details eval.csv"
    run("enrol b.npz s00-0 --remove")
    run(f"enrol b.npz s00-0 {given} s00-0")
    run(f"apply b.npz {given} --trials {finished[0]}/trials -o out.csv")
    exported = [
        float(line.split()[2])
        for line in run("export results pairs all fused --refitted").splitlines()
    ]
    recogniser, call = Recogniser.load("b.npz"), samples["s00-5"]
    rows, corrections = read_rows(Path("out.csv")), recogniser.corrections
    scores = [float(row["score"]) - corrections[row["speaker"]] for row in rows]
    assert scores == pytest.approx(exported, abs=1e-3)
    for sample, message in (call["a"], "take different samples"), ({"a": call["a"]}, "system 'c'"):
        with pytest.raises(ScorenormError, match=message):
            recogniser.verify("s00-0", sample)

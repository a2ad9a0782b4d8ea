import csv
import io
import shutil
from pathlib import Path

import kaldiio
import numpy as np
import pytest
from typer.testing import CliRunner
from vectors import save, write

from scorenorm import Recogniser, ScorenormError, ScorenormWarning
from scorenorm.cli.main import app
from scorenorm.formats.vector_stream import stream_vectors

from launching import scorenorm


def invoke(command):
    return CliRunner().invoke(app, command)


def run(command):
    return CliRunner().invoke(app, command, catch_exceptions=False).stdout


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture(autouse=True)
def folder(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(finished[0], tmp_path / "copy"))
    run("bundle results watch --method asnorm1 --cohort-size 10 -o b.npz")


@pytest.mark.parametrize("experiment", ["watch", "pairs"])
def test_apply_prints_what_export_does(experiment):
    exported = [line.split() for line in run(f"export results {experiment} a cn 5").splitlines()]
    run(f"bundle results {experiment} --method cn --cohort-size 5 -o b.npz")
    shutil.rmtree("results")
    applied = rows_of(
        run("apply b.npz --vectors eval.ark" + " --trials trials" * (experiment == "pairs"))
    )
    tests = {line[1] for line in exported}
    applied = [row for row in applied if row["test"] in tests]
    assert [[row["speaker"], row["test"]] for row in applied] == [line[:2] for line in exported]
    scores = [float(row["score"]) for row in applied]
    assert scores == pytest.approx([float(line[2]) for line in exported], abs=1e-5)
    threshold = Recogniser.load("b.npz").threshold
    assert [row["accepted"] for row in applied] == [str(score >= threshold) for score in scores]


def test_details_give_the_durations_and_conditions():
    run("bundle results watch --method fused -o b.npz")
    applied = rows_of(run("apply b.npz --vectors eval.ark --details eval.csv"))
    scores = {row["test"]: float(row["score"]) for row in applied}
    exported = [
        line.split() for line in run("export results watch a fused --refitted").splitlines()
    ]
    assert [scores[line[1]] for line in exported] == pytest.approx(
        [float(line[2]) for line in exported], abs=1e-3
    )


@pytest.mark.parametrize("name", ["calls.ark", "calls.npz"])
def test_a_bad_call_is_named_and_the_others_are_scored(finished, name):
    good = finished[1]["s01-5"]
    calls = {"=first": good, "nan": good * np.nan, "short": good[:7], "last": good}
    save(name, calls) if name.endswith("ark") else np.savez(name, **calls)
    done = invoke(f"apply b.npz --vectors {name} -o out.csv")
    rows = rows_of(Path("out.csv").read_text())
    assert [(row["test"], row["speaker"]) for row in rows] == [("'=first", "s01"), ("last", "s01")]
    assert "nan: the vector holds NaN" in done.stderr
    assert "short: the vector has 7 dimensions" in done.stderr
    assert "2 could not be scored" in str(done.exception)


def test_one_fault_in_many_calls_does_not_hide_another(finished):
    good = finished[1]["s01-5"]
    save("calls.ark", {f"short{n}": good[:7] for n in range(120)} | {"nan": good * np.nan})
    done = invoke("apply b.npz --vectors calls.ark")
    assert done.stderr.count("the vector has 7 dimensions") == 10
    assert "nan: the vector holds NaN" in done.stderr
    assert str(done.exception) == "no call could be scored: 121 failed."


def test_a_lost_ark_costs_only_its_own_calls_and_repeated_ids_are_counted(newcomers):
    kaldiio.save_ark("a.ark", newcomers, scp="a.scp")
    first = Path("a.scp").read_text().splitlines()[0]
    Path("a.scp").write_text(f"{first}\nlost gone.ark:5\n{first}\n")
    with pytest.warns(ScorenormWarning, match="1 calls have the id of an earlier one"):
        done = invoke("apply b.npz --vectors a.scp")
    assert len(rows_of(done.stdout)) == 2
    assert "lost: a.scp: it points to gone.ark" in done.stderr


def test_trials_of_unknown_speakers_or_tests_are_named():
    write("claims", [("s01", "s01-5"), ("nobody", "s01-5"), ("s02", "lost"), ("s02", "s01-5")])
    done = invoke("apply b.npz --vectors eval.ark --trials claims")
    assert [row["speaker"] for row in rows_of(done.stdout)] == ["s01", "s02"]
    assert "'nobody' is not enrolled" in done.stderr
    assert "lost: the trials name it" in done.stderr


def test_enrol_prints_both_thresholds_and_a_failure_leaves_the_file(newcomers):
    save("new.ark", newcomers)
    np.save("bob.npy", newcomers["n1-0"])
    before = Recogniser.load("b.npz").threshold
    assert "from 2 samples" in run("enrol b.npz ann --vectors new.ark n0-0 n0-1")
    np.save("bob2.npy", newcomers["n1-1"])
    assert "from 2 samples" in run("enrol b.npz bob --vectors bob.npy --vectors bob2.npy")
    printed, after = run("enrol b.npz s03 --remove"), Recogniser.load("b.npz")
    assert f"{after.threshold:.6g} after" in printed
    assert (after.speakers[-2:], len(after.speakers)) == (["ann", "bob"], 21)
    assert after.threshold != before
    content = Path("b.npz").read_bytes()
    for command, message in {
        "enrol b.npz ann --vectors bob.npy": "already enrolled",
        "enrol b.npz ANN --vectors bob.npy": "spelt almost like 'ann'",
        "enrol b.npz cy --vectors new.ark n9-9": "no vector for 'n9-9'",
        "enrol b.npz n2-0 --vectors new.ark": "named 'n2-0' among 180",
        "enrol b.npz cy call.wav": "takes vectors, not audio",
        "enrol b.npz cy bob.npy": "Write `--vectors bob.npy`",
        "apply b.npz new.ark": "Write `--vectors new.ark`",
        "enrol b.npz cy": "either audio files or --vectors",
        "apply b.npz --vectors eval.ark -o b.npz": "one of the inputs",
        "bundle results watch -o b.npz": "watchlist was edited",
    }.items():
        with pytest.raises(ScorenormError, match=message):
            run(command)
    assert Path("b.npz").read_bytes() == content
    assert "Enrolled ANN" in run("enrol b.npz ANN --vectors new.ark n5-0 --exact-names")


def test_a_service_imports_neither_snakemake_nor_the_tables(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = scorenorm("apply", "b.npz", "--vectors", "cohort.ark")
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert len(rows_of(done.stdout)) == 40
    assert "numpy" in imported
    assert not imported & {"snakemake", "pandas", "sklearn", "matplotlib"}


def test_every_layout_streams_the_same_vectors(newcomers):
    ids, matrix = list(newcomers), np.array(list(newcomers.values()))
    kaldiio.save_ark("a.ark", newcomers, scp="a.scp")
    kaldiio.save_ark("text.ark", newcomers, text=True)
    np.savez("by_id.npz", **newcomers)
    np.savez_compressed("matrix.npz", vectors=matrix, ids=ids)
    for stem, values in ("rows", matrix), ("columns", np.asfortranarray(matrix)):
        np.save(stem, values)
        Path(f"{stem}.ids").write_text("\n".join(ids))
    for path in "a.ark", "a.scp", "text.ark", "by_id.npz", "matrix.npz", "rows.npy", "columns.npy":
        names, vectors = zip(*stream_vectors(path), strict=True)
        assert list(names) == ids, path
        np.testing.assert_allclose(vectors, matrix, 1e-6)
    Path("rows.npy").write_bytes(Path("rows.npy").read_bytes()[:-9])
    with pytest.raises(ScorenormError, match="cut off"):
        list(stream_vectors("rows.npy"))

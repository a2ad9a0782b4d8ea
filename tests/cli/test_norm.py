import os
import shlex
from pathlib import Path

import numpy as np
import pytest
from typer import Typer
from typer.testing import CliRunner
from vectors import asnorm1_by_hand, cosine, example, save, speaker_of, write, write_embeddings

from scorenorm.cli.norm import normalise
from scorenorm.errors import ScorenormError, ScorenormWarning

FILES = "--vectors eval.ark --cohort cohort.ark --trials trials.txt -o scores"


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_embeddings()


def norm(options, files=FILES):
    app = Typer()
    app.command()(normalise)
    result = CliRunner().invoke(app, shlex.split(f"{files} {options}"), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return [line.split() for line in (result.stdout or Path("scores").read_text()).splitlines()]


@pytest.mark.parametrize(("options", "size"), [("--cohort-size 5", 5), ("-o -", 24)])
def test_scores_come_in_the_trials_order_with_their_labels(data, options, size):
    vectors, cohort, pairs = data
    lines = norm(f"--method AS-Norm1 {options}")
    for (model, test), (*ids, score, label) in zip(pairs, lines, strict=True):
        assert ids == [model, test]
        assert label == ("target" if speaker_of(model) == speaker_of(test) else "nontarget")
        expected = asnorm1_by_hand(vectors[model], vectors[test], cohort.values(), size)
        assert float(score) == pytest.approx(expected, abs=1e-4)


def test_unlabelled_trials_with_an_enrolment_map_and_cohort_speakers(data):
    vectors, cohort, _ = data
    write("trials.txt", [("anna", "s1-0")])
    write("enrol", [("anna", "s0-0", "s0-1")])
    write("speakers", [(name, speaker_of(name)) for name in cohort])
    [[*ids, score]] = norm("--method snorm --enrolment enrol --cohort-speakers speakers")
    members = [cohort[f"c{n}-0"] + cohort[f"c{n}-1"] for n in range(12)]
    expected = asnorm1_by_hand(vectors["s0-0"] + vectors["s0-1"], vectors["s1-0"], members, 12)
    assert (ids, float(score)) == (["anna", "s1-0"], pytest.approx(expected, abs=1e-4))


def test_plain_cosines_need_no_cohort_and_ids_stay_text():
    a, b = np.float32([[1, 2], [3, -1]])
    np.savez("eval.npz", **{"a b%s": a, "é": b})
    Path("trials.txt").write_text("é,a b%s\n", encoding="utf-8")
    norm("--method none --columns test,model", "--vectors eval.npz --trials trials.txt -o scores")
    assert Path("scores").read_text("utf-8") == f"a b%s\té\t{cosine(a, b):.6f}\n"


def test_a_plugin_runs():
    Path("robust.py").write_text(example("plugins.md", "python"))
    assert norm("--method robust:robust_tnorm --cohort-size 9") != norm("--method none")


def test_a_size_that_is_not_used_is_pointed_out():
    with pytest.warns(ScorenormWarning, match="no cohort size"):
        assert norm("--method snorm --cohort-size 5") == norm("--method snorm")


def test_the_speakers_table_shows_a_cohort_of_the_evaluated_speakers(data):
    write("speakers", [(name, "anna" if name < "c1" else "bob") for name in data[1]])
    with pytest.warns(ScorenormWarning, match="lists none of the tests"):
        norm("--method snorm --speakers speakers")
    write("more", [(name, "anna") for name in data[0]])
    with pytest.raises(ScorenormError, match=r"A cohort must hold other speakers.*'anna'"):
        norm("--method snorm --speakers 'speakers + more'")


def test_an_overlap_can_be_accepted(data):
    save("cohort.ark", data[0])
    with pytest.raises(ScorenormError, match="--allow-overlap"):
        norm("--method snorm")
    with pytest.warns(ScorenormWarning, match="other speakers"):
        assert len(norm("--method snorm --allow-overlap")) == 276


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method asnorm", "`asnorm1`, as in WeSpeaker"),
        ("--method snrom", "Did you mean `snorm`"),
        ("--method wmn", "needs more than vectors"),
        ("--method asnorm1 --cohort-size 300", "300, but there are only 24"),
        ("--method asnorm1 --cohort-size 1", "at least 2"),
        ("--method snorm -o trials.txt", "one of the inputs"),
        ("--method snorm -o .", "cannot be written"),
        ("--method snorm --mean absent.npy", "absent.npy: .*No such file"),
        ("--method snorm --enrolment absent", "absent"),
    ],
)
def test_a_failure_leaves_the_earlier_output_as_it_was(options, message):
    Path("scores").write_text("earlier")
    before = sorted(os.listdir())
    with pytest.raises(ScorenormError, match=message):
        norm(options)
    assert (Path("scores").read_text(), sorted(os.listdir())) == ("earlier", before)

"""protocol.csv, as the planned jobs write it and as `split` reads it back."""

import csv
import io

import numpy as np
import pytest
import soundfile

from scorenorm.pipeline.config.check import check_config
from scorenorm.pipeline.plan.workflow import plan_workflow
from scorenorm.pipeline.workflow.runner import run_with_inputs

import builders
from running import run_config

PROTOCOL = {"enrolled": 3, "unknown": 3, "segment_seconds": 0.7, "cohort_speakers": 2}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return builders.csv_corpus(tmp_path_factory.mktemp("corpus"), speakers=12)


def listing(table, tmp_path, *, seed=0, repeats=1, corpus=None, **protocol):
    experiment = {"task": "open_set", "corpus": "c", "world": "c", "repeats": repeats}
    experiment |= {"protocol": PROTOCOL | protocol, "systems": {"gmm": {"type": "gmm"}}}
    corpora = {"c": {"format": "csv", "path": str(table)} | (corpus or {})}
    config = {"results": str(tmp_path), "seed": seed, "corpora": corpora}
    workflow = plan_workflow(check_config(config | {"experiments": {"e": experiment}}))
    artifact = run_with_inputs(workflow.plan, workflow.listings["e/protocol.csv"])
    return artifact.file("files/e/protocol.csv").decode()


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_repeats_redraw_the_watchlist_and_keep_clear_of_a_world_from_the_same_corpus(
    table, tmp_path
):
    listed = rows(listing(table, tmp_path, repeats=4))

    def who(role, repeat):
        return frozenset(r["speaker"] for r in listed if (r["role"], r["repeat"]) == (role, repeat))

    assert len({who("enrol", repeat) for repeat in "0123"}) > 1
    for repeat in "0123":
        assert (who("world", repeat), who("cohort", repeat)) == (
            who("world", "0"),
            who("cohort", "0"),
        )
        groups = [who(role, repeat) for role in ("world", "cohort", "test")]
        assert list(map(len, groups)) == [4, 2, 6]
        assert len(frozenset.union(*groups)) == 12


def test_an_earlier_protocol_fixes_the_split_under_any_seed(table, tmp_path):
    earlier = listing(table, tmp_path)
    (tmp_path / "earlier.csv").write_text(earlier)
    assert listing(table, tmp_path, seed=5) != earlier
    assert listing(table, tmp_path, seed=5, split=str(tmp_path / "earlier.csv")) == earlier


def test_no_repeat_of_a_split_evaluates_a_speaker_of_the_world(table, tmp_path):
    drawn = [rows(listing(table, tmp_path, seed=seed, enrolled=2, unknown=2)) for seed in (0, 1)]
    with open(tmp_path / "two.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, drawn[0][0])
        writer.writeheader()
        for repeat, draw in enumerate(drawn):
            writer.writerows(r | {"repeat": repeat} for r in draw if r["role"] in ("enrol", "test"))
    listed = rows(listing(table, tmp_path, repeats=2, enrolled=2, unknown=2, split=file.name))
    tested = {row["speaker"] for row in listed if row["role"] == "test"}
    assert len(tested) > 4
    assert not tested & {row["speaker"] for row in listed if row["role"] in ("world", "cohort")}


def test_a_degraded_condition_holds_for_a_whole_session(table, tmp_path):
    listed = rows(listing(table, tmp_path, corpus={"degrade": ["telephone", "noise_10dB"]}))
    assert {row["condition"] for row in listed} == {"telephone", "noise_10db"}
    sessions = {(row["speaker"], row["session"]) for row in listed}
    assert len({(r["speaker"], r["session"], r["condition"]) for r in listed}) == len(sessions)


def notes_of(table, tmp_path, rule, **experiment):
    experiment |= {"task": "verification", "corpus": "c"}
    experiment["systems"] = {"gmm": {"type": "gmm", "components": 2}}
    config = {"results": str(tmp_path / "results"), "experiments": {"e": experiment}}
    done = run_config(config | {"corpora": {"c": {"format": "csv", "path": str(table)}}}, rule)
    return " ".join(note.reason for artifact in done for note in artifact.notes)


def test_a_repeat_that_cannot_differ_is_pointed_out(table, tmp_path):
    assert "adds nothing" in notes_of(table, tmp_path, "protocol", repeats=2)
    assert "adds nothing" not in notes_of(
        table, tmp_path, "protocol", repeats=2, protocol={"enrolled": 5}
    )


def test_a_lone_file_of_a_lower_rate_and_a_silent_enrolment_are_named(tmp_path):
    table = builders.csv_corpus(tmp_path, speakers=2)
    path = sorted(tmp_path.glob("*/day1_0.wav"))[0]
    soundfile.write(path, np.zeros(80_000), 8000)
    assert f"{path}' at 8000 Hz" in notes_of(table, tmp_path, "manifest")
    assert "day1_0' is silent" in notes_of(table, tmp_path, "models")

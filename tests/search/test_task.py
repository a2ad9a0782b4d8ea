"""`task: search`, on synthetic shows."""

from dataclasses import replace
from itertools import pairwise

import pytest

from scorenorm import Recogniser, ScorenormError, load_results
from scorenorm.evaluation.final_fit import fit_thresholds
from scorenorm.evaluation.scored_run import Candidate
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.evaluation.stored_results import find_run
from scorenorm.metrics.search import FIGURES, Aligned, summarise_search
from scorenorm.pipeline.config.check import check_config
from scorenorm.pipeline.stages import search
from scorenorm.protocols.programmes import annotated, assembled
from scorenorm.protocols.segments import load_utterances
from scorenorm.protocols.speech import overlapping
from scorenorm.recogniser import search_fit
from scorenorm.store.artifact import Artifact, write_artifact
from scorenorm.store.jobs import map_inputs
from scorenorm.voices.grouping import Grouping

from running import plan_config, read_rows

pytestmark = pytest.mark.filterwarnings("ignore::scorenorm.ScorenormWarning")
GMM = {"type": "gmm_map"}
KEY = ("experiment", "system", "method", "cohort_size")


def test_every_row_is_measured_and_assembled_ones_say_so(results):
    rows = read_rows(results / "search.csv")
    keys = [
        [[row[k] for k in KEY] for row in each] for each in (rows, read_rows(results / "eer.csv"))
    ]
    assert sorted(keys[0]) == sorted(keys[1])
    kinds = {(row["experiment"], row["assembled"], row["recordings"]) for row in rows}
    assert kinds == {("shows", "False", "12"), ("assembled", "True", "6")}
    assert all(row["synthetic"] == "True" for row in rows)
    assert load_results(results).search["assembled"].tolist() == [
        row["assembled"] == "True" for row in rows
    ]
    page = (results / "report.html").read_text()
    assert "A search of 6 assembled programmes" in page
    assert "A search of 12 annotated recordings" in page
    assert "False names per hour" in (results / "tables/shows.search.md").read_text()


def test_the_benchmark_measures_what_a_bundle_finds(
    config, results, bundle, speech, tmp_path, monkeypatch
):
    """With the published threshold in place of those that hold a speaker out, and one grouping."""
    jobs = plan_config(config, plots=False)[1].plan.jobs
    [job] = [j for j in jobs.values() if j.params.get("key", {}).get("experiment") == "shows"]
    inputs = map_inputs(lambda path: Artifact(results / "store" / path), job.inputs)
    monkeypatch.setattr(search, "_thresholds", lambda *_: bundle.threshold.value)
    with write_artifact(tmp_path / "rows.npz") as out:
        search.measure(out, **inputs, **job.params)
    rows = Artifact(tmp_path / "rows.npz").json("rows")
    [row] = [each for each in rows if (each["method"], each["cohort_size"]) == ("ucn", 5)]

    manifest = Artifact(results / "store" / jobs[job.inputs["heard"][0]].inputs["manifest"])
    bundle = replace(bundle, grouping=Grouping.load(inputs["prepared"], "grouping"))
    recordings, names = [], []
    for turns in annotated(load_utterances(manifest), *speech, []):
        found = Recogniser(bundle).search(turns[0].path)
        voices = {turn.voice: turn.speaker if turn.accepted else None for turn in found}
        spans = [[turn[1:3] for turn in found if turn.voice == voice] for voice in voices]
        truth = {
            a.speaker: [(b.start, b.end) for b in turns if b.speaker == a.speaker] for a in turns
        }
        recordings.append(Aligned.of(truth, spans, None))
        names += voices.values()
    figures = summarise_search(recordings, names, bundle.speakers)
    assert any(names)
    assert [row[name] for name in FIGURES] == pytest.approx([figures[name] for name in FIGURES])


def test_the_grouping_is_not_fitted_on_the_speech_that_is_searched(
    config, results, speech, tmp_path, monkeypatch
):
    def joined_samples(groups, *_):
        heard.extend(piece for own in groups for piece in own)
        raise InterruptedError

    jobs, heard = plan_config(config, plots=False)[1].plan.jobs.values(), []
    [job] = [each for each in jobs if each.function.endswith("search:prepare")]
    inputs = map_inputs(lambda path: Artifact(results / "store" / path), job.inputs)
    monkeypatch.setattr(search_fit, "joined_samples", joined_samples)
    with pytest.raises(InterruptedError), write_artifact(tmp_path / "fit.npz") as out:
        search.prepare(out, **inputs, **job.params)
    assert len({piece.utterance.speaker for piece in heard}) > len(speech[0])
    assert not overlapping(heard, [piece for test in speech[1] for piece in test.pieces])


def test_no_stranger_meets_a_threshold_that_their_own_tests_set(results, monkeypatch):
    run, row = find_run(results, "shows", None).scored(), Candidate("ucn", 5)
    splits, scores = SpeakerSplits(run, None, folds=5, seed=0), run.scores(*row)
    assert not splits.obstacle
    stranger = run.speakers.of_test[run.decisions.label == 0][0]
    names = [run.speakers.names[stranger], "someone who was not drawn"]
    before = search._thresholds(splits, row, names, 0.02)
    assert before[1] == fit_thresholds(run, run, row, 0.02)[1].value
    monkeypatch.setattr(run, "scores", lambda *_: scores + 100 * (run.speakers.of_test == stranger))
    after = search._thresholds(splits, row, names, 0.02)
    assert after[0] == pytest.approx(before[0], abs=1e-4)
    assert after[1] > 50


def test_speech_that_trained_or_enrolled_is_never_scored(speech):
    enrolments, tests = speech
    rows = list({piece.utterance for each in (*enrolments, *tests) for piece in each.pieces})
    outsider = next(each for each in tests if each.speaker not in {e.speaker for e in enrolments})
    scored = {row for turns in annotated(rows, *speech, [outsider]) for row in turns}
    tested = {
        p.utterance for each in tests if each.speaker != outsider.speaker for p in each.pieces
    }
    assert scored == tested


def test_a_programme_has_five_speakers_and_repeats_no_speech(speech):
    enrolled = {each.speaker for each in speech[0]}
    programmes = assembled(*speech, 12, "seed")
    for turns in programmes:
        speakers = [turn[0].utterance.speaker for turn in turns]
        assert (len(set(speakers) & enrolled), len(set(speakers) - enrolled)) == (2, 3)
        assert all(first != second for first, second in pairwise(speakers))
        for place, turn in enumerate(turns):
            others = [*turns[:place], *(each.pieces for each in speech[0])]
            assert not overlapping(turn, [piece for each in others for piece in each])
    assert len({turn[0].utterance.speaker for turns in programmes for turn in turns}) == 24


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"methods": ["none", "ucn", "fused"]}, "no learnt method or plug-in, such as `fused`"),
        ({"gallery": __file__, "probes": __file__}, "draws its own speakers"),
        (
            {"systems": {"a": GMM, "b": GMM, "c": {"type": "fusion", "of": ["a", "b"]}}},
            "ONNX model",
        ),
    ],
)
def test_what_a_search_cannot_measure_is_refused(config, change, message):
    with pytest.raises(ScorenormError, match=message):
        check_config(config | {"experiments": {"e": config["experiments"]["shows"] | change}})

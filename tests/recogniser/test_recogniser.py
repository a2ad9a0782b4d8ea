import shutil
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from vectors import cosine, save, speaker_of, write

from scorenorm import Recogniser, ScorenormError, ScorenormWarning
from scorenorm.calibration.calibrator import Calibrator
from scorenorm.evaluation.stored_results import find_run
from scorenorm.recogniser.build import build_bundle

from running import read_rows, run_config


def recogniser_of(finished, experiment="watch", **row):
    return Recogniser(build_bundle(finished[0] / "results", experiment, **row))


def samples_of(vectors, name):
    return [vector for key, vector in vectors.items() if key.split("-")[0] == name]


@pytest.mark.filterwarnings("error::scorenorm.ScorenormWarning")
@pytest.mark.parametrize("experiment", ["watch", "pairs"])
def test_every_row_scores_a_call_as_the_benchmark_did(finished, experiment, tmp_path):
    folder, vectors = finished
    run = find_run(folder / "results", experiment, None).scored()
    models, tests, decisions = run.trials.models, run.trials.tests, run.decisions
    for method, size in run.rows:
        recogniser_of(finished, experiment, method=method, size=size).save(tmp_path / "b.npz")
        recogniser = Recogniser.load(tmp_path / "b.npz")
        expected = run.training_scores(run.rows[run.rows.index((method, size))], run)
        for trial in range(0, len(expected), 67):
            model, test = models.ids[decisions.model[trial]], decisions.test[trial]
            details = {"duration": tests.seconds[test], "condition": tests.conditions[test]}
            match = recogniser.verify(model, vectors[tests.ids[test]], **details)
            assert match.score == pytest.approx(expected[trial], abs=1e-3), (method, size)
            if experiment == "watch":
                won = recogniser.identify(vectors[tests.ids[test]], **details)
                assert won[:2] == (model, pytest.approx(match.score, abs=1e-3))


def test_the_default_is_the_recommendation_with_its_published_threshold(finished):
    rows = read_rows(finished[0] / "results" / "recommendation.csv")
    for row in rows:
        recogniser = recogniser_of(finished, row["experiment"])
        assert recogniser.method == row["method"]
        assert str(recogniser.cohort_size or "") == row["cohort_size"]
        assert recogniser.threshold == pytest.approx(float(row["threshold"]), abs=1e-8)
        match = recogniser.verify(
            recogniser.speakers[0], finished[1]["s00-5"], duration=3, condition="a"
        )
        assert match.llr == pytest.approx(float(row["slope"]) * match.score + float(row["offset"]))
        assert match.accepted == (match.score >= recogniser.threshold)
    assert len(rows) == 2


@pytest.mark.parametrize("method", ["none", "tnorm", "cn", "asnorm1"])
def test_the_threshold_is_the_strangers_quantile_on_the_present_watchlist(
    finished, newcomers, method, tmp_path
):
    recogniser = recogniser_of(finished, method=method)
    first = recogniser.threshold
    recogniser.enrol_all({f"n{n}": samples_of(newcomers, f"n{n}") for n in range(60)}, force=True)
    recogniser.save(tmp_path / "b.npz")
    strangers = {name for name in np.load(tmp_path / "b.npz")["labels/speakers"] if name >= "s20"}
    assert len(strangers) >= 39  # in 24 dimensions, one may pass for one of the 60
    scores = [recogniser.identify(v).score for n, v in finished[1].items() if n[:3] in strangers]
    # The cohort's speakers count too, and each of the two conditions has its own limit.
    assert 0.035 <= np.mean(np.array(scores) >= recogniser.threshold) <= 0.05
    assert abs(recogniser.threshold - first) > 1e-3
    for n in range(60):
        recogniser.remove(f"n{n}")
    assert recogniser.threshold == pytest.approx(first, rel=0.05)


def test_a_new_model_is_the_mean_of_its_vectors(finished, newcomers):
    recogniser, own = recogniser_of(finished, method="none"), samples_of(newcomers, "n0")
    recogniser.enrol("ann", np.array(own[:2]))
    recogniser.enrol("bob", newcomers["n1-0"])
    match = recogniser.identify(own[2])
    assert match.speaker == "ann"
    raw = match.score - recogniser.corrections["ann"]
    assert raw == pytest.approx(cosine(np.mean(own[:2], 0) - 0.4, own[2] - 0.4), abs=1e-6)
    itself = recogniser.verify("bob", newcomers["n1-0"])
    assert itself.score == pytest.approx(1 + recogniser.corrections["bob"])


def test_a_stranger_who_enrols_stops_counting_as_one(finished):
    named, renamed = (recogniser_of(finished, method="none") for _ in range(2))
    named.enrol("s41", samples_of(finished[1], "s41"))
    others = [v for name, v in finished[1].items() if name >= "s20" and name[:3] != "s41"]
    scores = [named.identify(vector).score for vector in others]
    assert 0.035 <= np.mean(np.array(scores) >= named.threshold) <= 0.05
    renamed.enrol("ann", samples_of(finished[1], "s41"))  # known by the samples themselves
    assert renamed.threshold == named.threshold
    for recogniser, name in (named, "s42"), (renamed, "bob"):  # known by the voice alone
        recogniser.enrol(name, np.mean(samples_of(finished[1], "s42"), axis=0))
    assert renamed.threshold == named.threshold


def test_a_sample_too_small_for_the_rate_is_named(finished):
    recogniser = recogniser_of(finished, method="none")
    with pytest.warns(ScorenormWarning, match="160 tests by 50 strangers is too small for 5 %"):
        recogniser.enrol_all({f"s{n}": finished[1][f"s{n}-0"] for n in range(20, 50)})


def test_the_benchmarks_speakers_can_all_be_replaced(finished, newcomers, tmp_path):
    recogniser = recogniser_of(finished, method="snorm")
    recogniser.enrol_all({f"n{n}": samples_of(newcomers, f"n{n}")[:2] for n in range(5)})
    for name in recogniser.speakers[:19]:
        recogniser.remove(name)
    with pytest.warns(ScorenormWarning, match="`llr` only moves with the threshold"):
        recogniser.remove("s19")
    assert recogniser.identify(newcomers["n3-2"]).llr > 0
    recogniser.save(tmp_path / "b.npz")
    left = np.load(tmp_path / "b.npz")["labels/speakers"]
    assert min(name for name in left if name[0] == "s") == "s20"  # their tests are gone


def test_a_verification_bundle_identifies_nobody_unless_it_has_one_speaker(finished):
    recogniser, vector = recogniser_of(finished, "pairs", method="none"), finished[1]["s00-5"]
    for identify in recogniser.identify, lambda call: recogniser.identify_all([call]):
        with pytest.raises(ScorenormError, match="for verifying one claimed speaker"):
            identify(vector)
    for name in recogniser.speakers[1:]:
        recogniser.remove(name)
    alone, claimed = recogniser.identify(vector), recogniser.verify("s00-0", vector)
    assert alone.score == pytest.approx(claimed.score, abs=1e-6)


def test_a_batch_gives_each_call_its_match_or_its_error(finished):
    recogniser, calls = recogniser_of(finished, method="fused"), list(finished[1].values())[:600]
    calls[3], details = (
        calls[3][:5],
        [{"duration": 2 + n % 4, "condition": "a"} for n in range(600)],
    )
    found = recogniser.identify_all(calls, details)
    assert isinstance(found[3], ScorenormError) and "5 dimensions" in str(found[3])
    for place in 0, 4, 511, 513, 599:
        alone = recogniser.identify(calls[place], **details[place])
        assert found[place][:2] == (alone.speaker, pytest.approx(alone.score, abs=1e-3))
    assert recogniser.identify_all([]) == []


def test_removing_a_stranger_who_enrolled_deletes_their_tests(finished, tmp_path):
    recogniser = recogniser_of(finished, method="none")
    recogniser.enrol("ann", samples_of(finished[1], "s41")[:3])
    recogniser.remove("ann")
    recogniser.save(tmp_path / "b.npz")
    stored = np.load(tmp_path / "b.npz")
    assert "s41" not in stored["labels/speakers"] and "s42" in stored["labels/speakers"]
    theirs = np.array(samples_of(finished[1], "s41")) - 0.4
    theirs /= np.linalg.norm(theirs, axis=1, keepdims=True)
    assert (stored["systems/0/sample"] @ theirs.T).max() < 0.99


def test_removing_a_speaker_from_a_verification_bundle_takes_all_their_models(finished):
    recogniser = recogniser_of(finished, "pairs", method="none")
    recogniser.enrol("s01", finished[1]["s01-7"])
    before = set(recogniser.speakers)
    recogniser.remove("s01")
    recogniser.remove("s02")
    assert before - set(recogniser.speakers) == {"s01", "s01-0", "s02-0"}


def test_names_equal_under_nfc_are_one_and_near_misses_are_refused(finished, newcomers):
    recogniser, call = recogniser_of(finished, method="none"), newcomers["n0-1"]
    recogniser.enrol("Zoe\u0308", newcomers["n0-0"])
    assert recogniser.verify("Zo\xeb", call) == recogniser.verify("Zoe\u0308", call)
    with pytest.raises(ScorenormError, match="already enrolled"):
        recogniser.enrol("Zo\xeb", newcomers["n1-0"], exact_names=True)
    with pytest.raises(ScorenormError, match="'ZOE' is spelt almost like 'Zo\xeb'"):
        recogniser.enrol("ZOE", newcomers["n1-0"])
    recogniser.enrol("ZOE", newcomers["n1-0"], exact_names=True)
    assert recogniser.speakers[-2:] == ["Zo\xeb", "ZOE"]


def test_what_the_threshold_does_not_cover_is_said(finished):
    vector = finished[1]["s00-5"]
    with pytest.warns(ScorenormWarning, match="weighs each test's duration"):
        recogniser_of(finished, method="fused").identify(vector, condition="a")


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda r, v: r.identify(v[:5]), "5 dimensions, but the bundle's have 24"),
        (lambda r, v: r.identify(np.array([v, v])), r"shape \(2, 24\)"),
        (lambda r, v: r.identify(v * np.nan), "NaN"),
        (lambda r, v: r.identify(0 * v), "zero"),
        (lambda r, v: r.identify(1e30 * v), "overflows"),
        (lambda r, v: r.identify("call.wav"), "takes vectors, not audio"),
        (lambda r, v: r.identify(v, durration=2), "does not use `durration`"),
        (lambda r, v: r.verify("s0O", v), "not enrolled. Did you mean"),
        (lambda r, v: r.remove("ann"), "not enrolled"),
        (lambda r, v: r.enrol("s00", [v]), "already enrolled"),
        (lambda r, v: r.enrol("ann\n", [v]), "cannot be a name"),
        (lambda r, v: r.enrol("ann", []), "no sample"),
        (lambda r, v: r.enrol_all({"ann": [v], "bob": [v, v * np.inf]}), "NaN or infinite"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(finished, action, message):
    recogniser = recogniser_of(finished, method="ucn", size=10)
    before = recogniser.speakers, recogniser.threshold
    with pytest.raises(ScorenormError, match=message):
        action(recogniser, finished[1]["s30-0"])
    assert (recogniser.speakers, recogniser.threshold) == before


@pytest.mark.parametrize(("method", "size", "fewest"), [("ucn", 10, 11), ("tnorm", None, 3)])
def test_the_watchlist_cannot_fall_below_the_cohort_size(finished, method, size, fewest):
    recogniser = recogniser_of(finished, method=method, size=size)
    for name in recogniser.speakers[fewest:]:
        recogniser.remove(name)
    with pytest.raises(ScorenormError, match=f"needs {fewest} enrolled speakers"):
        recogniser.remove("s00")
    assert len(recogniser.speakers) == fewest


def test_a_reader_sees_the_watchlist_before_or_after_an_enrolment(finished, newcomers):
    call, own = finished[1]["s30-0"], samples_of(newcomers, "n0")
    recogniser = recogniser_of(finished, method="tnorm")
    recogniser.enrol("ann", own)
    after = recogniser.identify(call)
    recogniser.remove("ann")
    before, done = recogniser.identify(call), threading.Event()

    def read():
        seen = set()
        while not done.is_set():
            seen.add(recogniser.identify(call))
        return seen

    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(read) for _ in range(2)]
        try:
            for _ in range(3):
                recogniser.enrol("ann", own)
                recogniser.remove("ann")
        finally:
            done.set()
    assert set().union(*(reader.result() for reader in readers)) == {before, after}


def test_editors_take_turns_and_lose_nobody(finished, newcomers, tmp_path):
    recogniser_of(finished, method="none").save(path := tmp_path / "b.npz")
    path.chmod(0o600)

    def enrol(name):
        with Recogniser.editing(path) as recogniser:
            recogniser.enrol(name, samples_of(newcomers, name))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(enrol, names := [f"n{n}" for n in range(6)]))
    assert sorted(Recogniser.load(path).speakers[20:]) == names
    assert (path.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o600, [path])


def test_damage_anywhere_in_the_file_is_refused_or_harmless(finished, tmp_path):
    recogniser, call = recogniser_of(finished, method="asnorm1"), finished[1]["s30-0"]
    recogniser.save(path := tmp_path / "b.npz")
    whole, refused = path.read_bytes(), 0
    for place in [*range(0, len(whole), 2999), *range(len(whole) - 2000, len(whole), 13)]:
        flipped = whole[:place] + bytes([whole[place] ^ 0x21]) + whole[place + 1 :]
        for content in flipped, whole[:place]:
            path.write_bytes(content)
            try:
                assert Recogniser.load(path).identify(call) == recogniser.identify(call)
            except ScorenormError:
                refused += 1
    assert refused > 250


def test_a_member_that_damage_hides_from_the_index_is_noticed(finished, tmp_path):
    recogniser_of(finished, method="fused").save(path := tmp_path / "b.npz")
    content = bytearray(path.read_bytes())
    hidden = content.rindex(b"PK\1\2", 0, content.rindex(b"measures/ranges.npy"))
    comment_length = content.rindex(b"PK\1\2", 0, hidden) + 32
    content[comment_length] = content.index(b"PK\1\2", hidden + 1) - hidden
    path.write_bytes(content)
    with zipfile.ZipFile(path) as archive:
        assert not archive.testzip()
        assert "measures/ranges.npy" not in archive.namelist()
    with pytest.raises(ScorenormError, match="is damaged, or is not a bundle"):
        Recogniser.load(path)


def test_other_files_and_newer_formats_are_named(finished, tmp_path):
    with zipfile.ZipFile(tmp_path / "new.npz", "w") as archive:
        archive.writestr("format_version.json", "99")
    np.savez(tmp_path / "vectors.npz", a=[1.0])
    for name, message in (
        ("new", "format 99 by a newer"),
        ("vectors", "not a bundle"),
        ("no", "No such"),
    ):
        with pytest.raises(ScorenormError, match=message):
            Recogniser.load(tmp_path / f"{name}.npz")


def test_scores_that_the_code_no_longer_gives_are_not_bundled(finished, tmp_path, monkeypatch):
    results = shutil.copytree(finished[0] / "results", tmp_path / "results")
    monkeypatch.setattr(
        "scorenorm.norms.families.whole.ZNorm.standardised", lambda _, raw, e: raw.decisions.score
    )
    with pytest.raises(ScorenormError, match="does not reproduce the stored scores"):
        build_bundle(results, "watch", method="znorm")


@pytest.mark.parametrize("backend", [{"backend": "wccn"}, {"backend": "plda", "lda_dim": 12}])
def test_a_trained_back_end_enrols_as_the_benchmark_did(
    finished, newcomers, backend, tmp_path, monkeypatch
):
    folder, vectors = finished
    monkeypatch.chdir(tmp_path)
    save("train.ark", newcomers)
    write("train.utt2spk", [(name, speaker_of(name)) for name in newcomers])
    system = {"type": "embeddings", "train": "train.ark", "train_speakers": "train.utt2spk"}
    system |= {"vectors": f"{folder}/eval.ark", "cohort": f"{folder}/cohort.ark"} | backend
    experiment = {"task": "open_set", "gallery": f"{folder}/gallery", "probes": f"{folder}/probes"}
    experiment |= {"systems": {"a": system}, "methods": ["adnorm"], "cohort_sizes": [5]}
    results = run_config({"experiments": {"e": experiment | {"bootstrap_draws": 0}}}, plots=False)
    Recogniser(build_bundle(results, "e", method="adnorm")).save("b.npz")
    recogniser, run = Recogniser.load("b.npz"), find_run(results, "e", "a").scored()
    recogniser.remove("s00")
    recogniser.enrol("s00", [vectors["s00-0"], vectors["s00-1"]])
    winners, tests = np.array(run.trials.models.ids)[run.decisions.model], run.trials.tests.ids
    scores = [
        recogniser.verify(name, vectors[test]).score - recogniser.corrections[name]
        for name, test in zip(winners[:20], tests, strict=False)
    ]
    assert scores == pytest.approx(run.scores("adnorm", 5)[:20], abs=1e-3)


def test_models_named_by_utterance_are_calibrated_again_on_their_own_watchlist(
    finished, newcomers, tmp_path, monkeypatch
):
    """Tuned on 5 enrolled and serving 15, from trial lists whose models are not speakers' names."""
    folder, vectors = finished
    monkeypatch.chdir(tmp_path)
    system = {"type": "embeddings", "vectors": f"{folder}/eval.ark"}
    common = {"task": "open_set", "speakers": f"{folder}/eval.csv", "systems": {"a": system}}
    common |= {"methods": ["tnorm"], "bootstrap_draws": 0, "false_alarm_rate": 0.05}
    for name, speakers, enrolled in ("dev", range(20), 5), ("test", range(20, 60), 15):
        own = [f"s{n:02}" for n in speakers]
        tests = [test for test in vectors if test[:3] in own and test[4:] != "0"]
        write(name, [(int(m == t[:3]), f"{m}-0", t) for m in own[:enrolled] for t in tests])
    experiments = {
        "dev": common | {"trials": "dev"},
        "e": common | {"trials": "test", "tune_on": "dev"},
    }
    results = run_config({"experiments": experiments}, plots=False)
    with pytest.warns(ScorenormWarning, match="for the 5 enrolled .* gets its own"):
        recogniser = Recogniser(build_bundle(results, "e", method="tnorm"))
    for _ in range(2):
        matches = {test: recogniser.identify(vectors[test]) for test in tests}
        targets = [m for test, m in matches.items() if m.speaker[:3] == test[:3]]
        left = recogniser._bundle.labels.speakers  # one may pass for one of the 180 newcomers
        strangers = [m for test, m in matches.items() if test >= "s35" and test[:3] in left]
        assert len(strangers) >= 24 * 11
        assert np.mean([m.accepted for m in strangers]) == pytest.approx(0.05, abs=0.005)
        fitted = Calibrator.fit(
            *(np.array([m.score for m in each]) for each in (targets, strangers))
        )
        assert targets[0].llr == pytest.approx(fitted.apply(targets[0].score), abs=1e-3)
        recogniser.enrol_all(
            {name: newcomers[name] for name in sorted(newcomers.keys() - recogniser.speakers)},
            force=True,
        )

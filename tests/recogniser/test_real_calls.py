"""Corrections, known voices, drift and retuning, on synthetic vectors that tell people well."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner
from vectors import save, speaker_of, write

from scorenorm import Recogniser, ScorenormError, ScorenormWarning
from scorenorm.cli.main import app
from scorenorm.recogniser.build import build_bundle
from scorenorm.scores import Pairs

from running import read_rows, run_config

pytestmark = pytest.mark.filterwarnings("ignore::scorenorm.ScorenormWarning")
DIMENSIONS, RATE = 96, 0.02
SHARED, CHANNEL = np.random.default_rng(0).normal(size=(2, DIMENSIONS))


def people(group, count, each, *, channel=0.0, take=0):
    """As (people, calls, dimensions). A group has the same voices in every take."""
    voices = np.random.default_rng([*group.encode()]).normal(size=(count, 1, DIMENSIONS))
    noise = np.random.default_rng([take, *group.encode(), 1]).normal(size=(count, each, DIMENSIONS))
    return np.float32(voices + 0.8 * noise + 0.5 * SHARED + channel * CHANNEL)


def named(group, *arguments, **options):
    calls = people(group, *arguments, **options)
    return {f"{group}{p:03}-{n}": calls[p, n] for p, n in np.ndindex(calls.shape[:2])}


def run(command):
    return CliRunner().invoke(app, command, catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    """By experiment and method. `s000` to `s019` of 140 are enrolled, and the cohort is `c`."""
    folder, vectors = tmp_path_factory.mktemp("calls"), named("s", 140, 6)
    gallery = [name for name in vectors if name < "s020" and name[-1] == "0"]
    probes = [name for name in vectors if name not in gallery]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        save("eval.ark", vectors)
        save("cohort.ark", named("c", 60, 3))
        lists = {"gallery": gallery, "probes": probes, "utt2spk": vectors, "c": named("c", 60, 3)}
        for path, names in lists.items():
            write(path, [(name, speaker_of(name)) for name in names])
        models = [name for name in vectors if name[-1] == "0"]
        pairs = [(m, t) for m in models for t in vectors if t[-1] == "1"]
        write("trials", [(int(m[:4] == t[:4]), m, t) for m, t in pairs])
        system = {"type": "embeddings", "vectors": "eval.ark", "cohort": "cohort.ark"}
        common = {"systems": {"a": system | {"cohort_speakers": "c"}}, "cohort_sizes": [20]}
        common |= {"methods": ["none", "asnorm1"], "bootstrap_draws": 0, "false_alarm_rate": RATE}
        experiments = {
            "watch": {"task": "open_set", "gallery": "gallery", "probes": "probes"} | common,
            "pairs": {"task": "verification", "trials": "trials", "speakers": "utt2spk"} | common,
        }
        run_config({"experiments": experiments}, plots=False)
    return {
        (name, method): build_bundle(folder / "results", name, method=method)
        for name in experiments
        for method in common["methods"]
    }


@pytest.fixture
def watchlist(bundles, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (recogniser := Recogniser(bundles["watch", "asnorm1"])).save("b.npz")
    return recogniser


def enrol(recogniser, calls):
    recogniser.enrol_all({f"new{person}": own for person, own in enumerate(calls)})
    return recogniser.speakers[-len(calls) :]


def accepted(recogniser, calls, names=()):
    """The share of all calls or, in verification, of their trials with the `names`."""
    calls, bundle = calls.reshape(-1, DIMENSIONS), recogniser._bundle
    if bundle.has_watchlist:
        return np.mean([match.accepted for match in recogniser.identify_all(calls)])
    models, tests = np.indices((len(names), len(calls))).reshape(2, -1)
    pairs = Pairs(np.array([*map(bundle.model_of, names)])[models], tests)
    scores = bundle.score([bundle.read(call, {}) for call in calls], pairs)[1]
    return np.mean(scores >= recogniser.threshold)


def found(recogniser, names, calls):
    return np.mean(
        [
            recogniser.verify(n, call).accepted
            for n, own in zip(names, calls, strict=True)
            for call in own
        ]
    )


@pytest.mark.parametrize("samples", [1, 3, 10])
def test_a_verification_threshold_holds_for_any_number_of_samples(bundles, samples):
    recogniser = Recogniser(bundles["pairs", "none"])
    threshold, names = recogniser.threshold, enrol(recogniser, people("n", 40, samples))
    assert recogniser.threshold == threshold
    strangers = people("f", 1000, 1)
    # One sample of 140 people sets the rate only so well.
    assert accepted(recogniser, strangers, names) == pytest.approx(RATE, rel=0.4)
    uncorrected = replace(recogniser._bundle, corrections=np.zeros(len(recogniser.speakers)))
    assert samples == 1 or accepted(Recogniser(uncorrected), strangers, names) > 1.8 * RATE


def test_a_model_that_all_strangers_resemble_pays_for_it_alone(bundles):
    recogniser = Recogniser(bundles["watch", "none"])
    threshold = recogniser.threshold
    recogniser.enrol("everyman", SHARED, force=True)
    assert recogniser.corrections["everyman"] < -0.1
    assert recogniser.threshold == pytest.approx(threshold, abs=0.01)
    assert accepted(recogniser, people("f", 1000, 1)) < 1.5 * RATE


@pytest.mark.parametrize(("group", "count"), [("s", 140), ("c", 60)])
def test_a_stranger_or_a_cohort_member_is_known_by_their_voice(watchlist, group, count):
    threshold, calls = watchlist.threshold, people(group, count, 20, take=1)[50]
    before = np.load("b.npz")
    watchlist.enrol("ann", calls[:2])
    watchlist.save("after.npz")
    after = np.load("after.npz")
    gone = set(before["labels/speakers"]) - set(after["labels/speakers"])
    members = len(before["systems/0/members"]) - len(after["systems/0/members"])
    assert (gone, members) == (({"s050"}, 0) if group == "s" else (set(), 1))
    assert watchlist.threshold == pytest.approx(threshold, rel=0.1)
    assert found(watchlist, ["ann"], [calls[2:]]) > 0.9


def test_mixed_and_enrolled_voices_are_refused_unless_forced(watchlist):
    new, enrolled = people("n", 12, 3), people("s", 140, 2, take=1)[7]
    cases = [
        (new[:, 0], "are of different people"),
        ([*new[0], new[1, 0]], "different people: 'number 4' and the others"),
        (enrolled, "has the voice of 's007'"),
    ]
    for samples, reason in cases:
        with pytest.raises(ScorenormError, match=f"{reason}.*--force"):
            watchlist.enrol("ann", samples)
        assert "ann" not in watchlist.speakers
    for number, (samples, _) in enumerate(cases):
        watchlist.enrol(f"forced{number}", samples, force=True)
    assert len(watchlist.speakers) == 23


def test_added_samples_give_the_model_of_all_of_them(watchlist):
    calls = named("n", 2, 4)
    save("new.ark", calls)
    printed = run("enrol b.npz ann --vectors new.ark n000-0")
    assert "Misses to expect" in printed
    assert "2 more samples" in run("enrol b.npz ann --vectors new.ark n000-1 n000-2 --add")
    watchlist.enrol("ann", [calls[f"n000-{n}"] for n in range(3)])
    call = calls["n000-3"]
    assert Recogniser.load("b.npz").identify(call) == pytest.approx(watchlist.identify(call))
    with pytest.raises(ScorenormError, match="different people"):
        watchlist.enrol("ann", [calls["n001-0"], calls["n001-1"]], add=True)


def test_a_speaker_of_the_benchmark_takes_more_samples(bundles):
    recogniser, calls = Recogniser(bundles["watch", "none"]), people("s", 140, 30, take=1)[3]
    before = np.mean([recogniser.verify("s003", call).score for call in calls[5:]])
    recogniser.enrol("s003", calls[:5], add=True)
    assert np.mean([recogniser.verify("s003", call).score for call in calls[5:]]) > before
    assert len(recogniser.speakers) == 20


def test_many_enrol_at_once_or_none_does(watchlist):
    save("new.ark", named("n", 3, 2))
    write("spk2utt", [("ann", "n000-0", "n000-1"), ("bob", "n001-0"), ("cy", "n001-1")])
    with pytest.raises(ScorenormError, match="'cy' has the voice of 'bob'"):
        run("enrol b.npz --enrolment spk2utt --vectors new.ark")
    assert len(Recogniser.load("b.npz").speakers) == 20
    write("spk2utt", [("ann", "n000-0", "n000-1"), ("bob", "n001-0"), ("cy", "n002-1")])
    assert "3 speakers from 4 samples" in run("enrol b.npz --enrolment spk2utt --vectors new.ark")
    assert Recogniser.load("b.npz").speakers[20:] == ["ann", "bob", "cy"]


@pytest.mark.parametrize(("experiment", "nontargets"), [("watch", 720), ("pairs", 140 * 139)])
def test_a_ratio_never_exceeds_the_count_of_trials(bundles, experiment, nontargets):
    bundle = bundles[experiment, "asnorm1"]
    match = Recogniser(bundle).verify(bundle.speakers[0], people("s", 140, 6)[0, 0])
    assert 2 < match.llr <= np.log(nontargets) < bundle.calibrator.apply(match.score)


@pytest.mark.filterwarnings("error::scorenorm.ScorenormWarning")
def test_a_batch_shows_a_drift_until_the_bundle_is_retuned(watchlist):
    drifted = people("f", 40, 1, channel=0.8)[:, 0]
    for calls in people("f", 40, 1)[:, 0], people("f", 1, 40)[0], drifted[:19]:
        watchlist.identify_all(calls)
    save("calls.ark", dict(zip(map(str, range(40)), drifted, strict=True)))
    with pytest.warns(ScorenormWarning, match="These 40 calls are unlike .* retune"):
        run("apply b.npz --vectors calls.ark")
    watchlist.retune(people("r", 200, 1, channel=0.8)[:, 0])
    watchlist.identify_all(drifted)


@pytest.mark.parametrize("method", ["none", "asnorm1"])
@pytest.mark.parametrize("experiment", ["watch", "pairs"])
def test_retuning_restores_the_rate_though_enrolled_people_call(bundles, experiment, method):
    recogniser, new = Recogniser(bundles[experiment, method]), people("n", 8, 12, channel=0.8)
    names, fresh = enrol(recogniser, new[:, :2]), people("f", 600, 1, channel=0.8)
    assert accepted(recogniser, fresh, names) > 10 * RATE
    calls = [*new[:4, 2], *people("r", 100, 3, channel=0.8).reshape(-1, DIMENSIONS)]
    assert {0, 1, 2, 3} <= set(recogniser.retune(calls))
    assert accepted(recogniser, fresh, names) < 2 * RATE
    assert accepted(recogniser, people("f", 600, 1), recogniser.speakers[:20]) < 2 * RATE
    assert found(recogniser, names, new[:, 3:]) > 0.9


def test_retune_adds_each_call_once_and_show_lists_what_is_covered(watchlist):
    save("calls.ark", named("r", 50, 2, channel=0.8) | {"bad": np.zeros(DIMENSIONS)})
    done = CliRunner().invoke(app, "retune b.npz --vectors calls.ark")
    assert "Added 100 calls to the sample, and 100 to the cohort" in done.stdout
    assert "bad: the vector is zero" in done.stderr and done.exit_code == 1
    with pytest.raises(ScorenormError, match="0 of the 100 calls are new"):
        run("retune b.npz --vectors calls.ark")
    shown, retuned = run("show b.npz"), Recogniser.load("b.npz")
    assert shown.strip() == retuned.describe()
    for part in "asnorm1 (K = 20)", f"{retuned.threshold:.6g}", "service 1 (retuned)", "'s019'":
        assert part in shown
    tests = people("s", 140, 6)[20:]
    [line] = [line for line in shown.splitlines() if line.startswith("benchmark")]
    assert float(line.split()[3]) == pytest.approx(100 * accepted(retuned, tests), abs=0.05)


def test_vectors_are_enrolled_again_by_id_or_from_the_old_bundle(bundles, watchlist):
    save("new.ark", calls := named("n", 2, 3))
    run("enrol b.npz ann --vectors new.ark n000-0 n000-1")
    (other := Recogniser(bundles["watch", "none"])).save("c.npz")
    shutil.copy("c.npz", "d.npz")
    save("again.ark", {name: calls[name.replace("n000", "n001")] for name in calls})
    run("enrol c.npz --from b.npz")
    run("enrol d.npz --from b.npz --vectors again.ark")
    other.enrol("ann", [calls["n000-0"], calls["n000-1"]])
    assert Recogniser.load("c.npz").identify(calls["n000-2"]) == other.identify(calls["n000-2"])
    assert Recogniser.load("d.npz").identify(calls["n001-2"])[::3] == ("ann", True)
    assert "Enrolled 0 again" in run("enrol c.npz --from b.npz")


def test_a_named_method_has_its_safest_size_and_the_tuning_sets_margin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("cohort.ark", named("c", 40, 1))
    experiments = {}
    for group in "dev", "new":
        clean, phone = (named(group, 30, 4, channel=channel) for channel in (0, 0.6))
        kinds = {name: "phone" if name[-1] < "2" else "clean" for name in clean}
        save(f"{group}.ark", {n: (phone if kinds[n] == "phone" else clean)[n] for n in kinds})
        rows = [(name, speaker_of(name), kind) for name, kind in kinds.items()]
        write(f"{group}.csv", [("id", "speaker", "condition"), *rows])
        write(group, [(int(m[:6] == t[:6]), m, t) for m in kinds for t in kinds if m < t])
        system = {"type": "embeddings", "vectors": f"{group}.ark", "cohort": "cohort.ark"}
        experiments[group] = {"task": "verification", "trials": group, "speakers": f"{group}.csv"}
        experiments[group] |= {"systems": {"a": system}, "methods": ["none", "asnorm1"]}
        experiments[group] |= {"cohort_sizes": [3, 10, 40], "bootstrap_draws": 0}
    experiments["new"]["tune_on"] = "dev"
    results = run_config({"experiments": experiments}, plots=False)
    rows = {
        r["method"]: r for r in read_rows(results / "conditions.csv") if r["experiment"] == "new"
    }
    assert len(rows) == 2
    for method, row in rows.items():
        bundle = build_bundle(results, "new", method=method)
        assert str(bundle.cohort_size or "") == row["cohort_size"]
        margin = float(row["threshold"]) - float(row["unraised_threshold"])
        assert bundle.labels.margin == pytest.approx(margin, abs=1e-6) and margin > 0

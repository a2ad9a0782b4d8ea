"""`condcal` and plug-in classes, from a config to a bundle."""

import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from runpy import run_path

import numpy as np
import pytest
import yaml
from sklearn.linear_model import LogisticRegression
from typer.testing import CliRunner
from vectors import example, save, speaker_of, write

from scorenorm import Recogniser, ScorenormError, ScorenormWarning
from scorenorm.backends.condition_axes import fit_axes
from scorenorm.cli.main import app
from scorenorm.evaluation.fusion_inputs import stored_evidence
from scorenorm.evaluation.scored_run import Candidate
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.evaluation.stored_results import find_run
from scorenorm.recogniser.build import build_bundle

from networks import filterbank_model
from running import normalised, plan_config, read_rows, run_config
from voices import write_speakers

CHANNEL = np.eye(12)[0]
MINE = """
import numpy as np

class Mine:
    def features(self, raw):
        models, tests = raw.decisions.model, raw.decisions.test
        on_phone = (raw.cohort_table["condition"] == "phone").to_numpy()
        return np.column_stack([
            raw.decisions.score,
            raw.cohort.of_tests(tests)[:, on_phone].mean(axis=1),
            raw.vectors.models[models, 0] * raw.vectors.tests[tests, 0],
            raw.test_table["duration"].to_numpy()[tests],
            raw.model_table["duration"].to_numpy()[models],
        ])

    def fit(self, raw):
        self.weights = np.linalg.lstsq(self.features(raw), raw.decisions.label)[0]

    def apply(self, raw):
        return self.features(raw) @ self.weights
"""
SPY = """
import numpy as np

SEEN = []

class Spy:
    def fit(self, raw):
        tests = raw.test_table["speaker"].to_numpy()[raw.decisions.test]
        models = raw.model_table["speaker"].to_numpy()[raw.decisions.model]
        assert ((models == tests) == raw.decisions.label).all()
        assert len(set(raw.decisions.test)) == len(raw.vectors.tests)
        SEEN.extend([*raw.vectors.tests[:, 1], *raw.vectors.models[raw.decisions.model, 1]])
        self.seen = np.array(SEEN)

    def apply(self, raw):
        assert not raw.decisions.label.any() and not raw.test_table["speaker"].any()
        sides = raw.vectors.models[raw.decisions.model], raw.vectors.tests[raw.decisions.test]
        return sum(np.isin(side[:, 1], self.seen).astype(float) for side in sides)
"""
DURATIONS = [2.04, 3.5, 5.0, 7.26, 2.5]


def speech(prefix, speakers, each, seed):
    """Every other utterance is by telephone, which moves its vector along `CHANNEL`."""
    rng = np.random.default_rng(seed)
    return {
        f"{prefix}{n:02}-{take}": np.float32(
            voice + 0.6 * rng.normal(size=12) + 5 * CHANNEL * ((n + take) % 2)
        )
        for n, voice in enumerate(rng.normal(size=(speakers, 12)))
        for take in range(each)
    }


def write_lists(prefix, vectors):
    gallery = [name for name in vectors if name[1:3] < "20" and name[-1] in "01"]
    probes = [name for name in vectors if name not in gallery]
    pairs = [(m, t) for m in gallery[::2] for t in probes[:100]]
    write(f"{prefix}trials.txt", [(int(m[:3] == t[:3]), m, t) for m, t in pairs])
    for path, names in ("gallery", gallery), ("probes", probes):
        write(prefix + path, [(name, speaker_of(name)) for name in names])


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learnt")
    vectors, dev, cohort = speech("s", 40, 7, 0), speech("d", 20, 7, 1), speech("c", 20, 4, 2)
    seconds = {name: DURATIONS[row % 5] for row, name in enumerate(vectors | dev | cohort)}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        save("eval.ark", vectors | dev)
        save("cohort.ark", cohort)
        write("utt2spk", [(name, speaker_of(name)) for name in vectors | cohort])
        rows = [
            (name, speaker_of(name), ["clean", "phone"][(int(name[1:3]) + int(name[-1])) % 2], each)
            for name, each in seconds.items()
        ]
        write("all.csv", [("id", "speaker", "condition", "duration"), *rows])
        write_lists("", vectors)
        write_lists("dev_", dev)
        Path("mine.py").write_text(MINE)
    return folder, vectors, cohort, seconds


@pytest.fixture
def work(inputs, tmp_path, monkeypatch):
    shutil.copytree(inputs[0], tmp_path, dirs_exist_ok=True, ignore=lambda *_: ["results"])
    monkeypatch.chdir(tmp_path)


COSINE = {"type": "embeddings", "vectors": "eval.ark", "cohort": "cohort.ark"}
PLDA = COSINE | {"backend": "plda", "train": "cohort.ark", "train_speakers": "utt2spk"}
PAIRS = {"task": "verification", "trials": "trials.txt"}
WATCH = {"task": "open_set", "gallery": "gallery", "probes": "probes"}


def experiment(methods, task=PAIRS, **keys):
    common = {"speakers": "all.csv", "bootstrap_draws": 0, "false_alarm_rate": 0.1, "folds": 3}
    return task | common | {"methods": methods, "systems": {"a": COSINE}} | keys


@pytest.fixture(scope="module")
def results(inputs):
    systems = {"a": COSINE, "b": PLDA, "both": {"type": "fusion", "of": ["a", "b"]}}
    methods = ["condcal", "mine:Mine", "fused"]
    experiments = {
        "pairs": experiment(methods, systems=systems),
        "watch": experiment(methods[:2], WATCH),
        "dev": experiment(methods[:2], trials="dev_trials.txt"),
        "tuned": experiment(methods[:2], tune_on="dev"),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(inputs[0])
        run_config({"experiments": experiments}, plots=False)
    return inputs[0] / "results"


@pytest.fixture(scope="module")
def mine(inputs):
    return run_path(str(inputs[0] / "mine.py"))["Mine"]


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("dimensions", [5, 90])
def test_axes_are_the_leading_singular_vectors(labelled, dimensions):
    vectors = np.float32(np.random.default_rng(0).normal(1, size=(40, dimensions)))
    speakers = np.arange(40) // (4 if labelled else 1)
    units = vectors - vectors.mean(axis=0)
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    groups = units.reshape(10 if labelled else 1, -1, dimensions)
    expected = np.linalg.svd((groups - groups.mean(axis=1, keepdims=True)).reshape(40, -1))[2][:3]
    axes = fit_axes(vectors, np.arange(40), speakers)
    assert np.abs(axes[1:] @ expected.T) == pytest.approx(np.eye(3), abs=1e-3)


def test_condcal_is_logistic_regression_on_the_score_the_terms_and_their_products(inputs, results):
    _, vectors, cohort, seconds = inputs
    run = find_run(results, "pairs", "a").scored()
    members = np.array([*cohort.values()])
    axes = fit_axes(members, np.arange(80), np.arange(80) // 4)

    def z(names):
        centred = np.array([vectors[name] for name in names]) - members.mean(axis=0)
        units = centred / np.linalg.norm(centred, axis=1, keepdims=True)
        return np.column_stack([units @ axes[1:].T, np.log([round(seconds[n], 1) for n in names])])

    model, test, label, s = vars(run.decisions).values()
    a, b = z(run.trials.models.ids)[model], z(run.trials.tests.ids)[test]
    products = a[:, :, None] * b[:, None] + b[:, :, None] * a[:, None]
    p = np.hstack([a + b, products[:, *np.triu_indices(4)]])
    terms = np.column_stack([np.ones(len(s)), s, p, s[:, None] * p])
    scores = run.training_scores(Candidate("condcal", None), run)
    assert terms @ np.linalg.lstsq(terms, scores)[0] == pytest.approx(scores, abs=1e-3)
    plain = LogisticRegression(class_weight="balanced", C=1e4).fit(s[:, None], label)

    def cost(llrs):
        return np.logaddexp(0, -llrs[label == 1]).mean() + np.logaddexp(0, llrs[label == 0]).mean()

    assert cost(scores) < cost(plain.decision_function(s[:, None]))


def test_condcal_does_not_follow_its_products_far_beyond_the_fitted_range(results):
    run = find_run(results, "pairs", "a").scored()
    fusion, (evidence, _) = run.fusion(Candidate("condcal", None)), stored_evidence({"": run})

    def scores(shift):
        moved = {key: [s + shift for s in sides] for key, sides in evidence.measured.items()}
        return fusion.apply(replace(evidence, measured=moved))

    assert (scores(10) == scores(100)).all() and (scores(0.01) != scores(0)).all()


@pytest.mark.filterwarnings("ignore:The sample of")
@pytest.mark.parametrize(
    ("name", "system", "method"),
    [
        *(("pairs", s, m) for s in ("b", "both") for m in ("condcal", "mine:Mine", "fused")),
        *((name, "a", m) for name in ("watch", "tuned") for m in ("condcal", "mine:Mine")),
    ],
)
def test_a_bundle_scores_as_refitted_also_for_someone_enrolled_again(
    inputs, results, mine, name, system, method, tmp_path
):
    _, vectors, _, seconds = inputs
    bundle = build_bundle(results, name, system=system, method=method, plugins=[mine])
    Recogniser(bundle).save(tmp_path / "b.npz")
    run, row = find_run(results, name, system).scored(), Candidate(method, None)
    models, tests = run.trials.models, run.trials.tests
    with Recogniser.editing(tmp_path / "b.npz", plugins=[mine]) as recogniser:
        first, threshold = models.ids[0], recogniser.threshold
        recogniser.remove(first)
        own = [vectors[each] for each in models.utterances.get(first, [first])]
        recogniser.enrol(first, own, duration=models.seconds[0])
    recogniser = Recogniser.load(tmp_path / "b.npz", plugins=[mine])
    assert name == "watch" or recogniser.threshold == pytest.approx(threshold, abs=1e-3)
    expected = run.scores(*row) if name == "tuned" else run.training_scores(row, run)
    of_first = np.flatnonzero(run.decisions.model == 0)
    assert len(of_first)
    for trial in [*of_first[:5], *range(0, len(expected), len(expected) // 10)]:
        model, test = models.ids[run.decisions.model[trial]], tests.ids[run.decisions.test[trial]]
        match = recogniser.verify(model, vectors[test], duration=seconds[test])
        uncorrected = match.score - recogniser.corrections[model]
        assert uncorrected == pytest.approx(expected[trial], abs=2e-3)


@pytest.mark.parametrize("task", [PAIRS, WATCH])
def test_a_fit_sees_nothing_of_the_speakers_that_it_scores(work, task):
    Path("spy.py").write_text(SPY)
    run_config({"experiments": {"e": experiment(["spy:Spy"], task)}}, plots=False)
    stored = find_run(Path("results"), "e", "a")
    run, row = stored.scored(), Candidate("spy:Spy", None)
    assert run.training_scores(row, run)[run.decisions.label >= 0].min() == 2
    fits, scores = SpeakerSplits(run, None, folds=3, seed=0).fits, run.scores(*row)
    scales, shifts = stored.artifact(stored.entry["methods"]["spy:Spy"]).array(
        "folds/None/alignment"
    )
    assert len(scales) == fits and (scales > 0).all()
    assert set(scores) <= set(shifts)  # which is what a score of 0 becomes


def test_the_documented_class_goes_from_a_config_to_a_bundle(work):
    Path("weighted.py").write_text(example("plugins.md", "python", 2))
    run_config(yaml.safe_load(example("plugins.md", "yaml", 1)), plots=False)
    commands = [shlex.split(line)[1:] for line in example("plugins.md", "sh").splitlines()]
    for command in commands:
        result = CliRunner().invoke(app, command)
        assert result.exit_code == 0, result.output
    run = find_run(Path("results"), "mine", None).scored()
    expected = run.training_scores(Candidate("weighted:Weighted", None), run)
    scores = [float(row["score"]) for row in read_rows("scores.csv")]
    assert scores == pytest.approx(expected, abs=1e-4)
    enrol = ["enrol", "mine.npz", "ann", "s30-0", "--vectors", "eval.ark"]
    assert CliRunner().invoke(app, [*enrol, "--plugin", "weighted:Weighted"]).exit_code == 0

    kind = run_path("weighted.py")["Weighted"]
    assert "ann" in Recogniser.load("mine.npz", plugins=[kind]).speakers
    Path("weighted.py").write_text("open('imported', 'w')")
    with pytest.raises(ScorenormError, match="--plugin weighted:Weighted"):
        Recogniser.load("mine.npz")
    assert CliRunner().invoke(app, enrol).exit_code == 1
    assert not Path("imported").exists()
    Path("other.py").write_text("class Weighted:\n    def apply(self, raw): return 0\n")
    with pytest.warns(ScorenormWarning, match="has changed"):
        Recogniser.load("mine.npz", plugins=[run_path("other.py")["Weighted"]])


@pytest.mark.parametrize(
    ("fit", "apply", "message"),
    [
        ("1 / 0", "raw.decisions.score", r"bad.py, line 3: ZeroDivisionError"),
        ("self.w = {}", "raw.decisions.score", "`w` is a dict"),
        ("self.w = np.array([None])", "raw.decisions.score", "`w` is an array of object"),
        ("Bad.w = 2", "raw.decisions.score * getattr(self, 'w', 1)", "Keep all that `fit` learns"),
        ("pass", "raw.decisions.score[1:]", "one number per decision"),
        ("pass", "raw.decisions.score * np.nan", "not finite"),
    ],
)
def test_a_faulty_class_is_named(work, fit, apply, message):
    methods = f"    def fit(self, raw): {fit}\n    def apply(self, raw): return {apply}\n"
    Path("bad.py").write_text(f"import numpy as np\nclass Bad:\n{methods}")
    with pytest.raises(ScorenormError, match=message):
        normalised({"experiments": {"e": experiment(["bad:Bad"])}})


def test_what_cannot_be_fitted_is_refused_with_the_remedy(work):
    Path("bad.py").write_text("class Bad:\n    def apply(self, raw): pass\n")
    with pytest.raises(ScorenormError, match=r"needs `fit\(self, raw\)`"):
        plan_config({"experiments": {"e": experiment(["bad:Bad"])}})
    bare = {"a": {"type": "embeddings", "vectors": "eval.ark"}}
    with pytest.raises(ScorenormError, match="Add `cohort`"):
        plan_config({"experiments": {"e": experiment(["condcal"], systems=bare)}})
    fewer = {"a": COSINE | {"cohort_sample": 30}}
    experiments = {
        "dev": experiment(["condcal"], trials="dev_trials.txt", systems=fewer),
        "e": experiment(["condcal"], tune_on="dev"),
    }
    with pytest.raises(ScorenormError, match="another cohort"):
        run_config({"experiments": experiments}, until="fuse", plots=False)


def test_an_edit_to_the_class_refits_it_and_its_fusion_alone(work):
    config = {"experiments": {"e": experiment(["condcal", "mine:Mine", "fused"])}}
    [before] = plan_config(config, plots=False)[1].scores
    Path("mine.py").write_text(MINE.replace("mean", "max"))
    [after] = plan_config(config, plots=False)[1].scores
    changed = {name for name, key in after["methods"].items() if key != before["methods"][name]}
    assert changed == {"mine:Mine", "fused"} and after["raw"] == before["raw"]


@pytest.mark.filterwarnings("ignore::scorenorm.ScorenormWarning")
def test_audio_scores_as_in_the_benchmark_and_so_does_a_stress_that_changes_nothing(work):
    write_speakers(18)
    Path("weighted.py").write_text(example("plugins.md", "python", 2))
    plugins = [run_path("weighted.py")["Weighted"]]
    systems = {
        "condcal": {"type": "neural", "model": filterbank_model("m.onnx")},
        "weighted:Weighted": {"type": "gmm_map", "world_components": 4, "world_iterations": 2},
    }
    common = {"task": "verification", "corpus": "c", "world": "c", "stress": "first_9s"}
    common |= {"bootstrap_draws": 0, "protocol": {"enrolled": 12, "cohort_speakers": 4}}
    experiments = {
        system["type"]: common | {"systems": {"a": system}, "methods": [method]}
        for method, system in systems.items()
    }
    corpora = {"c": {"format": "folders", "path": "speech"}}
    results = run_config({"corpora": corpora, "experiments": experiments}, plots=False)
    for method, system in systems.items():
        run, row = find_run(results, system["type"], "a").scored(), Candidate(method, None)
        assert run.stressed["clean", "first_9s"].scores(*row) == pytest.approx(run.scores(*row))
        Recogniser(build_bundle(results, system["type"], method=method, plugins=plugins)).save("b")
        recogniser, name = Recogniser.load("b", plugins), run.trials.models.ids[0]
        recogniser.enrol("again", sorted(Path("speech", name, "a").iterdir()), force=True)
        of_first = run.decisions.model == 0
        tests = [Path("speech", run.trials.tests.ids[t]) for t in run.decisions.test[of_first]]
        scores = [
            recogniser.verify("again", test).score - recogniser.corrections["again"]
            for test in tests
        ]
        assert scores == pytest.approx(run.training_scores(row, run)[of_first], abs=1e-2)

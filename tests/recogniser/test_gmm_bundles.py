import shutil

import numpy as np
import pytest
import soundfile

from scorenorm import Recogniser, ScorenormError, ScorenormWarning
from scorenorm.evaluation.stored_results import find_run
from scorenorm.recogniser.build import build_bundle

from builders import csv_corpus
from running import read_rows, run_config
from voices import spoken

pytestmark = pytest.mark.filterwarnings("ignore::scorenorm.ScorenormWarning")
METHODS = ["none", "wmn", "cn", "ucn", "tnorm", "snorm", "ztnorm", "asnorm2", "atnorm", "hnorm"]


@pytest.fixture(scope="module")
def heard(tmp_path_factory):
    """Results on synthetic speech, in which each enrolment and each test is one whole file."""
    folder = tmp_path_factory.mktemp("heard")
    tables = {
        n: csv_corpus(folder / n, name=n, speakers=8, utterances=1) for n in ("calls", "others")
    }
    corpora = {name: {"format": "csv", "path": str(table)} for name, table in tables.items()}
    corpora["others"]["degrade"] = ["clean", "telephone"]
    small = {"world_components": 4, "condition_components": 2}
    common = {"corpus": "calls", "world": "others", "methods": METHODS, "cohort_sizes": [3]}
    common |= {
        "protocol": {"enrolled": 5, "unknown": 3, "cohort_speakers": 5},
        "bootstrap_draws": 0,
    }
    common["systems"] = {
        "gmm": {"type": "gmm", "components": 2} | small,
        "map": {"type": "gmm_map"} | small,
    }
    experiments = {task: {"task": task} | common for task in ("open_set", "verification")}
    config = {"results": str(folder / "results"), "corpora": corpora, "experiments": experiments}
    return run_config(config, plots=False)


@pytest.mark.parametrize("system", ["gmm", "map"])
@pytest.mark.parametrize("task", ["open_set", "verification"])
def test_audio_files_score_as_in_the_benchmark_also_after_enrolling_again(
    heard, task, system, tmp_path
):
    paths = {row["id"]: row["path"] for row in read_rows(heard / task / "protocol.csv")}
    run = find_run(heard, task, system)
    trials, decisions = run.trials(), run.decisions()
    again = trials.models.ids[decisions.model[0]]
    for method in METHODS:
        normalised, size = run.row(method, None)
        Recogniser(build_bundle(heard, task, system=system, method=method)).save(tmp_path / "b.npz")
        recogniser = Recogniser.load(tmp_path / "b.npz")
        if trials.open_set:
            first = paths[trials.tests.ids[decisions.test[0]]]
            expected = pytest.approx(normalised.scores(size)[0], abs=2e-3, rel=2e-3)
            assert recogniser.identify(first)[:2] == (again, expected)
        recogniser.remove(again)
        recogniser.enrol(again, [paths[again]])
        for trial in range(0, len(decisions.test), 1 + len(decisions.test) // 3):
            model = trials.models.ids[decisions.model[trial]]
            path = paths[trials.tests.ids[decisions.test[trial]]]
            score = recogniser.verify(model, path).score - recogniser.corrections[model]
            expected = normalised.scores(size)[trial]
            assert score == pytest.approx(expected, abs=2e-3, rel=2e-3), method


# For each unit: the file's name in the corpus, its session.
LAYOUTS = {
    "enrolment": ("{day}{take}/call.wav", "{day}"),
    "file": ("{day}{take}.wav", ""),
    "folder": ("{day}{half}/{take}.wav", "{day}{half}"),
}


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    return csv_corpus(tmp_path_factory.mktemp("takes"), speakers=4, utterances=4, words=3)


@pytest.mark.parametrize("unit", LAYOUTS)
def test_enrolling_from_several_files_gives_the_benchmarks_model(takes, unit, tmp_path):
    name, session = LAYOUTS[unit]
    lines, files = ["path,speaker,session,role"], {}
    for row in read_rows(takes):
        take, speaker = int(row["id"][-1]), row["speaker"]
        place = {"day": row["session"], "take": take, "half": take // 2}
        path = tmp_path / speaker / name.format(**place)
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(takes.parent / row["path"], path)
        role = "enrol" if row["session"] == "day1" else "test"
        lines.append(f"{path},{speaker},{session.format(**place)},{role}")
        files.setdefault((speaker, role), []).append(path)
    (tmp_path / "own.csv").write_text("\n".join(lines))
    world = csv_corpus(tmp_path / "world", name="world", speakers=2, utterances=1, words=3)
    paths = {"own": tmp_path / "own.csv", "world": world}
    systems = {"gmm": {"type": "gmm", "components": 2}, "map": {"type": "gmm_map"}}
    experiment = {"task": "verification", "corpus": "own", "world": "world"}
    experiment |= {"methods": ["none"], "bootstrap_draws": 0}
    experiment["systems"] = {key: each | {"world_components": 4} for key, each in systems.items()}
    corpora = {key: {"format": "csv", "path": str(path)} for key, path in paths.items()}
    config = {"results": str(tmp_path / "r"), "corpora": corpora, "experiments": {"e": experiment}}
    results = run_config(config, plots=False)
    for system in systems:
        Recogniser(build_bundle(results, "e", system=system, method="none")).save(tmp_path / "b")
        recogniser = Recogniser.load(tmp_path / "b")
        recogniser.enrol("again", files[speaker, "enrol"], force=True)
        for test in files[speaker, "test"]:
            score = recogniser.verify("again", test).score - recogniser.corrections["again"]
            assert score == pytest.approx(recogniser.verify(speaker, test).score, abs=1e-9)


def test_audio_that_says_nothing_is_refused(heard, tmp_path):
    recogniser = Recogniser(build_bundle(heard, "open_set", system="gmm", method="ucn"))
    noise = np.random.default_rng(0).normal(size=16000)
    soundfile.write(tmp_path / "dither.wav", noise / 2**15, 16000)
    soundfile.write(tmp_path / "click.wav", noise[:100] / 9, 16000)
    soundfile.write(tmp_path / "narrow.wav", spoken("ann", 0, 2)[::2], 8000)
    (tmp_path / "text.wav").write_text("not audio")
    faults = {"dither": "only silence", "click": "an instant", "text": "not audio", "no": "No such"}
    for name, message in faults.items():
        with pytest.raises(ScorenormError, match=f"{name}.wav: .*{message}"):
            recogniser.enrol("ann", tmp_path / f"{name}.wav")
    with pytest.raises(ScorenormError, match="takes audio"):
        recogniser.identify(noise)
    with pytest.warns(ScorenormWarning, match="sampled at 8000 Hz"):
        recogniser.identify(tmp_path / "narrow.wav")

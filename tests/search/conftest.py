import numpy as np
import pytest

from scorenorm import Recogniser, Recording
from scorenorm.evaluation.stored_results import find_run
from scorenorm.protocols.segments import load_segments
from scorenorm.recogniser.build import build_bundle

from running import run_config
from voices import RATE, spoken, tune

PROTOCOL = {"enrolled": 12, "unknown": 12, "segment_seconds": 3, "cohort_speakers": 6}
EXPERIMENT = {"task": "search", "corpus": "news", "world": "others", "protocol": PROTOCOL}
EXPERIMENT |= {"systems": {"map": {"type": "gmm_map", "world_components": 32}}}
EXPERIMENT |= {"methods": ["none", "ucn", "asnorm1"], "cohort_sizes": [3, 5]}
EXPERIMENT |= {"bootstrap_draws": 100, "false_alarm_rate": 0.2}  # such small GMMs err often
STM = {"format": "synthetic", "layout": "stm", "seconds": 12}
CORPORA = {
    "news": STM | {"speakers": 24, "sessions": 2},
    "others": STM | {"speakers": 14, "sessions": 1},
}


@pytest.fixture(scope="session")
def config(tmp_path_factory):
    assembled = EXPERIMENT | {"protocol": PROTOCOL | {"programmes": 6}}
    experiments = {"shows": EXPERIMENT, "assembled": assembled}
    results = str(tmp_path_factory.mktemp("search") / "results")
    return {"results": results, "corpora": CORPORA, "experiments": experiments}


@pytest.fixture(scope="session")
def results(config):
    """GMMs on synthetic shows."""
    return run_config(config, plots=False)


@pytest.fixture(scope="session")
def bundle(results):
    return build_bundle(results, "shows", method="ucn", size=5)


@pytest.fixture(scope="session")
def said():
    """Five clips of 6 s by each speaker. They are of one session, which small GMMs can match."""
    return {name: np.split(spoken(name, 0, 30), 5) for name in ("ann", "bo", "eve")}


@pytest.fixture(scope="session")
def watchlist(bundle, said, tmp_path_factory):
    """The bundle's file, with Ann and Bo."""
    recogniser, path = Recogniser(bundle), tmp_path_factory.mktemp("watchlist") / "watchlist.npz"
    for name in ("ann", "bo"):
        recogniser.enrol(name, Recording(np.concatenate(said[name][2:]), rate=RATE))
    recogniser.save(path)
    return path


@pytest.fixture(scope="session")
def show(said):
    """Six seconds each of Ann, a stranger, music, Bo, and the first two again."""
    ann, bo, eve = said.values()
    return np.concatenate([ann[0], eve[0], tune(6), bo[0], ann[1], eve[1]])


@pytest.fixture(scope="session")
def speech(results):
    run = find_run(results, "shows", None)
    protocol = run.artifact(run.entry["protocol"])
    return load_segments(protocol, "enrol"), load_segments(protocol, "test")

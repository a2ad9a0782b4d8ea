from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from scorenorm import Recogniser, read_audio
from scorenorm.evaluation.stored_results import find_run
from scorenorm.protocols.segments import load_segments
from scorenorm.recogniser.build import build_bundle

from running import run_config
from voices import RATE, spoken, tune, write

PROTOCOL = {"enrolled": 12, "unknown": 12, "segment_seconds": 3, "cohort_speakers": 6}
EXPERIMENT = {"task": "search", "corpus": "news", "world": "others", "protocol": PROTOCOL}
EXPERIMENT |= {"systems": {"map": {"type": "gmm_map", "world_components": 32}}}
EXPERIMENT |= {"methods": ["none", "ucn", "asnorm1"], "cohort_sizes": [3, 5]}
EXPERIMENT |= {"bootstrap_draws": 100, "false_alarm_rate": 0.02}
STM = {"format": "synthetic", "layout": "stm", "seconds": 12}
CORPORA = {
    "news": STM | {"speakers": 24, "sessions": 2},
    "others": STM | {"speakers": 14, "sessions": 1},
}


class Show(NamedTuple):
    path: Path
    turns: list[tuple[str, float, float]]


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
def watchlist(bundle, tmp_path_factory):
    """The bundle's file, with two newcomers."""
    recogniser, folder = Recogniser(bundle), tmp_path_factory.mktemp("watchlist")
    for name in ("ann", "bob"):
        recogniser.enrol(name, write(folder / f"{name}.wav", spoken(name, "enrolment", 12)))
    recogniser.save(folder / "watchlist.npz")
    return folder / "watchlist.npz"


@pytest.fixture(scope="session")
def show(tmp_path_factory):
    """Ann, a stranger, music, Bob, and the first two again."""
    ann, eve = (np.split(spoken(name, "show", 12), 2) for name in ("ann", "eve"))
    parts = [ann[0], eve[0], tune(6), spoken("bob", "show", 6), ann[1], eve[1]]
    names = ["ann", "eve", "", "bob", "ann", "eve"]
    turns = [(name, 6 * place, 6 * place + 6) for place, name in enumerate(names) if name]
    return Show(write(tmp_path_factory.mktemp("show") / "show.wav", *parts), turns)


@pytest.fixture(scope="session")
def samples(show):
    return read_audio(show.path, RATE)


@pytest.fixture(scope="session")
def speech(results):
    run = find_run(results, "shows", None)
    protocol = run.artifact(run.entry["protocol"])
    return load_segments(protocol, "enrol"), load_segments(protocol, "test")

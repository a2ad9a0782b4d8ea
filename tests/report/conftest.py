import pytest

import builders
from running import run_config


@pytest.fixture(scope="package")
def hostile():
    """An experiment's name and its systems'."""
    return "<script>alert(1)</script>", ["$x_1$ \\frac{ a|b; c% *说话*", "=1+1"]


@pytest.fixture(scope="package")
def config(tmp_path_factory, hostile):
    """One experiment of each task."""
    folder = tmp_path_factory.mktemp("report")
    files = builders.embeddings(folder, speakers=30)
    vectors = {"type": "embeddings", "vectors": str(files.vectors), "cohort": str(files.cohort)}
    watchlist = folder / "watchlist.txt"
    trials = files.trials.read_text().splitlines(keepends=True)
    watchlist.write_text("".join(line for line in trials if line < "eval016"))
    listed = {"speakers": str(files.utt2spk), "cohort_sizes": [2, 5, 10], "bootstrap_draws": 200}
    name, systems = hostile
    digits = builders.TINY["yoho"] | {"speakers": 12}
    return {
        "results": str(folder / "results"),
        "corpora": {
            "digits": {"format": "synthetic", "layout": "yoho", **digits},
            "phones": {"format": "synthetic", "layout": "timit", **builders.TINY["timit"]},
        },
        "experiments": {
            name: listed
            | {
                "task": "verification",
                "trials": str(files.trials),
                "systems": dict.fromkeys(systems, vectors),
                "methods": ["none", "snorm", "asnorm1"],
            },
            "watchlist": listed
            | {
                "task": "open_set",
                "trials": str(watchlist),
                "systems": {"cosine": vectors},
                "methods": ["none", "cn", "ucn", "tnorm"],
            },
            "digits": {
                "task": "prompted",
                "corpus": "digits",
                "world": "phones",
                "protocol": {"enrol_utterances": [2, 6], "cohort_speakers": 4},
                "systems": {"hmm": {"type": "hmm", "gaussians": 1}},
                "methods": ["none", "none_phone", "tnorm_phone"],
                "cohort_sizes": [4],
                "bootstrap_draws": 200,
            },
        },
    }


@pytest.fixture(scope="package")
def results(config):
    return run_config(config)

import numpy as np
import pytest
from vectors import save, speaker_of, write

from scorenorm.norms.catalogue import METHODS

from running import run_config


def voices(names, each, seed):
    """Synthetic vectors `NAME-0`, `NAME-1`, ... Each has its own share of one common direction."""
    rng, common = np.random.default_rng(seed), np.ones(24)
    return {
        f"{name}-{take}": np.float32(centre + 0.8 * rng.normal(size=24) + rng.uniform() * common)
        for name, centre in zip(names, rng.normal(size=(len(names), 24)), strict=True)
        for take in range(each)
    }


@pytest.fixture(scope="session")
def newcomers():
    return voices([f"n{n}" for n in range(60)], 3, seed=3)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A folder with an open set of 20 enrolled and 40 unknown speakers, and a trial list."""
    folder = tmp_path_factory.mktemp("service")
    vectors = voices([f"s{n:02}" for n in range(60)], 12, seed=1)
    cohort = voices([f"c{n}" for n in range(40)], 1, seed=2)
    gallery = [name for name in vectors if name < "s20" and name[4:] in ("0", "1")]
    probes = [name for name in vectors if name not in gallery]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        save("eval.ark", vectors)
        save("cohort.ark", cohort)
        np.save("mean.npy", np.full(24, 0.4))
        for path, names in ("gallery", gallery), ("probes", probes):
            write(path, [(name, speaker_of(name)) for name in names])
        for path, names in ("eval.csv", vectors), ("cohort.csv", cohort):
            rows = [(n, speaker_of(n), "ab"[i % 2], 2 + i % 5) for i, n in enumerate(names)]
            write(path, [("id", "speaker", "condition", "duration"), *rows])
        pairs = [(m, t) for m in gallery[::2] for t in probes[:200:2]]
        write("trials", [(int(m[:3] == t[:3]), m, t) for m, t in pairs])
        system = {"type": "embeddings", "vectors": "eval.ark", "mean": "mean.npy"}
        system |= {"cohort": "cohort.ark", "cohort_speakers": "cohort.csv"}
        methods = [name for name in METHODS["open_set"] if name != "wmn"] + ["fused"]
        common = {"systems": {"a": system}, "methods": methods, "cohort_sizes": [5, 10]}
        common |= {"speakers": "eval.csv", "bootstrap_draws": 0, "false_alarm_rate": 0.05}
        experiments = {
            "watch": {"task": "open_set", "gallery": "gallery", "probes": "probes"} | common,
            "pairs": {"task": "verification", "trials": "trials"} | common,
        }
        run_config({"experiments": experiments}, plots=False)
    return folder, vectors

import numpy as np
import pytest

from scorenorm.norms.normalised import Normalised
from scorenorm.pipeline.stages.normalise import normalise
from scorenorm.scores import Decisions, StateScores
from scorenorm.store.artifact import Artifact, write_artifact


@pytest.mark.parametrize(
    ("method", "sizes", "expected"),
    [("none", None, {None: 8}), ("tnorm_state", "all", {2: 7, 3: 6 / np.std([0, 2, 4])})],
)
def test_the_prompted_task_resolves_sizes_on_its_own_cohort(tmp_path, method, sizes, expected):
    # The speaker-independent model, three cohort models and the claimed speaker's.
    sums = np.repeat([[0.0], [0], [2], [4], [8]], 4, axis=1)
    with write_artifact(tmp_path / "raw.npz") as out:
        Decisions(*np.zeros((4, 1), int)).save(out)
        StateScores(sums, np.ones_like(sums)).save(out, 0)
        out.json("phones", ["EY"])
        out.json("cohort_size", 3)
    with write_artifact(tmp_path / "out.npz") as out:
        raw = Artifact(tmp_path / "raw.npz")
        normalise(out, raw=raw, task="prompted", methods=[method], sizes=sizes)
    result = Normalised(Artifact(tmp_path / "out.npz"))
    assert {size: result.scores(size).item() for size in result.sizes} == pytest.approx(expected)

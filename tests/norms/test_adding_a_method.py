import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from vectors import cosine, write_embeddings

from launching import ROOT

RUN = """
import sys
from scorenorm.pipeline.config.check import check_config
from scorenorm.pipeline.plan.workflow import plan_workflow

system = {"type": "embeddings", "vectors": "eval.ark", "cohort": "cohort.ark"}
experiment = {"task": "verification", "trials": "trials.txt", "speakers": "utt2spk"}
experiment |= {"systems": {"s": system}, "methods": ["median"], "cohort_sizes": [5]}
config = {"experiments": {"e": experiment}}
plan_workflow(check_config(config))
assert "numpy" not in sys.modules

import kaldiio
from running import run_config
from scorenorm import Recogniser
from scorenorm.recogniser.build import build_bundle
from scorenorm.recogniser.file import save_bundle

results = run_config(config, plots=False)
save_bundle(build_bundle(results, "e", method="median"), results / "median.npz")
test = dict(kaldiio.load_ark("eval.ark"))["s3-1"]
print(Recogniser.load(results / "median.npz").verify("s0-0", test).score)
"""


@pytest.mark.slow
def test_the_architecture_pages_class_and_line_add_a_method(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    vectors, cohort, _ = write_embeddings()
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    recipe = r"goes in `(norms/.*?)`.*?```python\n(.*?)```.*?`(\w+)` gains `(.*?)`"
    module, code, listing, line = re.search(recipe, page, re.S).groups()
    package = shutil.copytree(ROOT / "src" / "scorenorm", tmp_path / "scorenorm")
    with (package / module).open("a") as family:
        family.write(code)
    catalogue = package / "norms" / "catalogue.py"
    catalogue.write_text(catalogue.read_text().replace(f"{listing} = [", f"{listing} = [{line}"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    done = subprocess.run([sys.executable, "-c", RUN], capture_output=True, text=True)
    best = sorted(cosine(vectors["s3-1"], member) for member in cohort.values())[-5:]
    expected = cosine(vectors["s0-0"], vectors["s3-1"]) - np.median(best)
    assert float(done.stdout or "nan") == pytest.approx(expected, abs=1e-5), done.stderr

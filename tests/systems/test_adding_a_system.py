import re
import shutil
import subprocess
import sys

from vectors import write_embeddings

from launching import ROOT

RUN = """
from running import run_config
systems = {"dice": {"type": "chance", "spread": 2}}
experiment = {"task": "verification", "trials": "trials.txt", "speakers": "utt2spk"}
[scores] = run_config({"experiments": {"e": experiment | {"systems": systems}}}, "normalise")
print(scores.array("scores/None").std())
"""


def test_the_architecture_pages_folder_and_line_add_a_system(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_embeddings()
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    systems = shutil.copytree(ROOT / "src" / "scorenorm", tmp_path / "scorenorm") / "systems"
    (systems / "chance").mkdir()
    for name, code in re.findall(r"`systems/(chance/\w+.py)`.*?```python\n(.*?)```", page, re.S):
        (systems / name).write_text(code)
    line = re.search(r"the registry gains `(.*?)`", page)[1]
    with (systems / "registry.py").open("a") as registry:
        registry.write(f"SYSTEMS.update({{{line}}})")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    spread = subprocess.run([sys.executable, "-c", RUN], capture_output=True, text=True)
    assert 1.7 < float(spread.stdout or 0) < 2.3, spread.stderr

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from launching import ROOT
from running import read_rows


@pytest.mark.slow
def test_the_pages_commands_lead_from_vectors_to_a_checked_threshold(
    real_data, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for name in "eval.ark", "cohort.ark", "utt2spk":
        Path(name).symlink_to(real_data / "embeddings" / name)
    page = (ROOT / "docs" / "service.md").read_text("utf-8")
    printed = {}
    for language, command in ("sh", ["bash", "-euc"]), ("python", [sys.executable, "-c"]):
        blocks = re.findall(f"```{language}\n(.*?) *```", page.partition("## Over HTTP")[0], re.S)
        code = "".join(map(textwrap.dedent, blocks))
        done = subprocess.run([*command, code], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        printed[language] = done.stdout
    print(*printed.values())
    strangers = read_rows("strangers.csv")
    accepted = sum(row["accepted"] == "True" for row in strangers)
    rate = float(re.search(r"actual_fa_pct +(\S+)", printed["sh"])[1])
    assert len(strangers) == len(Path("fresh").read_text().splitlines())
    assert rate == pytest.approx(100 * accepted / len(strangers), abs=1e-3)
    assert len(printed["python"].splitlines()) == 2

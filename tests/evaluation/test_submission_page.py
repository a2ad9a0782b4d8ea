import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from vectors import example


def test_the_pages_commands_lead_to_a_submission_its_cost_a_table_and_a_figure(
    real_data, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("SCORENORM_DATA", str(real_data))
    Path("config.yaml").write_text(example("submission.md", "yaml"))
    commands = "".join(example("submission.md", "sh", index) for index in range(4))
    commands += "scorenorm export results eval --format nist -o with_key.tsv"
    done = subprocess.run(["bash", "-euc", commands], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    print(done.stdout, done.stderr)

    output = pd.read_csv("output.tsv", sep="\t")
    key = pd.read_csv("eval.key", sep=" ", names=["modelid", "segmentid", "label"])
    assert output[["modelid", "segmentid"]].equals(key[["modelid", "segmentid"]])
    assert np.allclose(output["LLR"], pd.read_csv("with_key.tsv", sep="\t")["LLR"], atol=1e-3)

    trials = key.join(pd.read_csv("eval.csv", index_col="id"), on="segmentid")
    costs = []
    for beta in 99, 199:
        accepted = trials.assign(accepted=output["LLR"] >= np.log(beta))
        rates = accepted.groupby(["label", "gender", "condition"])["accepted"].mean()
        costs.append(1 - rates["target"].mean() + beta * rates["nontarget"].mean())
    printed = float(re.search(r"^c_primary +(\S+)", done.stdout, re.MULTILINE)[1])
    assert printed == pytest.approx(np.mean(costs), abs=1e-4)
    assert all(name in Path("table.tex").read_text() for name in ("campplus", "ge2e", "both"))
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")

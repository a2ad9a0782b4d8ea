import os
import subprocess

import pytest

from launching import ROOT, tables


@pytest.mark.skipif("SCORENORM_SLURM" not in os.environ, reason="run it under .ci/slurm")
def test_slurm_gives_the_tables_of_a_local_run(unstarted, finished):
    ran = unstarted.run(
        *("--profile", str(ROOT / "profiles" / "slurm")),
        *("--slurm-status-command", "squeue", "--slurm-no-account"),
        *("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"),
        cores=None,
        timeout=900,
    )
    listed = subprocess.check_output(["squeue", "--states=all", "-h", "-o", "%C"], text=True)
    assert set(listed.split()) == {"1"}, "a group of one-core jobs asks for one core"
    submitted = unstarted.output.count("has been submitted with SLURM jobid")
    remote = sum(ran.values()) - ran["manifest"] - ran["protocol"] - ran["publish"]
    assert 0 < submitted < remote, "small jobs share a submission"
    assert tables(unstarted.results) == tables(finished.results)

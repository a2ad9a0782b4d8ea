import subprocess
import sys

import scorenorm

from launching import ROOT


def test_every_public_name_is_the_documented_thing_of_that_name():
    manual = (ROOT / "docs" / "python.md").read_text()
    for name in scorenorm.__all__:
        assert getattr(scorenorm, name).__name__ == name
        assert f"`{name}" in manual


def test_planning_the_demo_imports_no_numerical_library(tmp_path):
    program = (
        "import sys; from scorenorm.pipeline.workflow.loading import load; load({}, []); "
        "print(sys.modules.keys() & {'numpy', 'numba', 'pandas', 'scipy', 'matplotlib'})"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert done.stdout.strip() == b"set()", done.stderr


def test_the_commands_start_without_numpy():
    program = "import sys, scorenorm.cli.main; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0

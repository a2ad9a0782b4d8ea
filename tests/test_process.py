import subprocess
import sys

import pytest

from scorenorm.process import sorts_slowly


@pytest.mark.parametrize(
    ("vendor", "family", "flags", "slow"),
    [
        ("AuthenticAMD", 25, "avx2 avx512f avx512dq", True),
        ("AuthenticAMD", 25, "avx2", False),
        ("AuthenticAMD", 26, "avx2 avx512f", False),
        ("GenuineIntel", 6, "avx2 avx512f", False),
    ],
)
def test_only_zen_4_loses_numpys_avx_512(vendor, family, flags, slow):
    text = f"processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\nflags\t\t: {flags}\n"
    assert sorts_slowly(text) == slow


def test_commands_are_tuned_before_numpy_is_imported():
    program = "import sys, scorenorm.cli.main; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0

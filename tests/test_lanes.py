import subprocess
import sys
from pathlib import Path

from scorenorm import lanes

PROGRAM = """
import numpy as np
from lanes import LANES, exp2, kernel, load, store

@kernel
def powers(values):
    store(values, 0, exp2(load(values, 0, LANES)))

values = np.zeros(LANES, np.float32)
powers(values)
print(values[0], len(powers.stats.cache_hits))
"""


def test_an_edit_to_the_vectors_reaches_a_kernel_cached_in_another_file(tmp_path):
    def value_and_cache_hits(source):
        (tmp_path / "lanes.py").write_text(source)
        command = [sys.executable, tmp_path / "program.py"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    (tmp_path / "program.py").write_text(PROGRAM)
    source = Path(lanes.__file__).read_text()
    assert value_and_cache_hits(source) == ["1.0", "0"]
    assert value_and_cache_hits(source) == ["1.0", "1"]
    assert value_and_cache_hits(source.replace("* power\n", "* power * 2\n")) == ["2.0", "0"]

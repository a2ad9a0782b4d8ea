"""Settings for the processes that are ours: commands and jobs, never a program that imports us."""

import gc
import os
import re
from contextlib import suppress

_ZEN_4 = re.compile(r"AuthenticAMD\ncpu family\s*: 25\n.*\bavx512f\b", re.DOTALL)
_AVX_512 = "X86_V4 AVX512_ICL AVX512_SPR"  # as NumPy names them from 2.4


def tune_process() -> None:
    """Call it before NumPy is imported."""
    gc.set_threshold(100_000)  # lists of ids hold no cycles, yet are searched for them often
    with suppress(OSError), open("/proc/cpuinfo", encoding="utf-8") as file:
        # NumPy refuses to start if both of its variables are set.
        if sorts_slowly(file.read(8192)) and "NPY_ENABLE_CPU_FEATURES" not in os.environ:
            os.environ.setdefault("NPY_DISABLE_CPU_FEATURES", _AVX_512)


def sorts_slowly(cpu_info: str) -> bool:
    """On AMD's Zen 4, NumPy's AVX-512 sorts take 3 to 8 times as long as its AVX2 ones."""
    return bool(_ZEN_4.search(cpu_info))

"""Side-by-side timing on one thread. Import it before numpy."""

import os
import time

from scorenorm.process import tune_process

for variable in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{variable}_NUM_THREADS"] = "1"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
tune_process()  # as commands and jobs do


def best_seconds(*contenders, rounds=5):
    """Each contender's least CPU time over interleaved rounds, after one warm-up call."""
    best = [float("inf")] * len(contenders)
    for contender in contenders:
        contender()
    for _ in range(rounds):
        for index, contender in enumerate(contenders):
            started = time.process_time()
            contender()
            best[index] = min(best[index], time.process_time() - started)
    return best

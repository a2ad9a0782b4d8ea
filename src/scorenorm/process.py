"""Settings for the processes that are ours: commands and jobs, never a program that imports us."""

import atexit
import gc


def tune_process() -> None:
    gc.set_threshold(100_000)  # lists of ids hold no cycles, yet are searched for them often
    atexit.register(gc.freeze)  # spares the exit a search through every imported library

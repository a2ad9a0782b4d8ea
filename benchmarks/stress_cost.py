"""The whole of `scorenorm compare --audio`, against `scorenorm embed` on the same folder.

A figure is the CPU time of a command with all its jobs. `embed` runs on one thread, where it is
most efficient. `compare` runs on one core too, so that the estimate which it prints can be held
against its CPU time. Words after `--` go to `compare`:

    python benchmarks/stress_cost.py recordings campplus.onnx -- --open-set
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time


def timed(*words):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before, started = used(), time.perf_counter()
    subprocess.run([sys.executable, "-m", "scorenorm", *words], check=True)
    return used() - before, time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="with a folder per speaker")
    parser.add_argument("model")
    parser.add_argument("options", nargs="*")
    given = parser.parse_args()
    model = "--model", given.model, "--cores", "1"
    with tempfile.TemporaryDirectory() as scratch:
        embed, _ = timed("embed", given.folder, *model, "-o", f"{scratch}/v.npz")
        compare, waited = timed(
            "compare", "--audio", given.folder, *model, "--results", f"{scratch}/r", *given.options
        )
    print(f"embed: {embed:.0f} s of CPU")
    print(
        f"compare: {compare:.0f} s of CPU, {compare / embed:.2f} times as much; took {waited:.0f} s"
    )


if __name__ == "__main__":
    main()

"""The whole of `scorenorm compare` at VoxCeleb1-E's size, against the bare matrix product.

The vectors are synthetic, those of norm.py. A figure is the CPU time of a command with all its
jobs, each on one thread, and the peak memory of its largest process. Beside them stands AS-norm 1
at one size, the way WeSpeaker's `score_norm.py` computes it, which needs about 8 GB.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from norm import SCORENORM, prepared, process, row

RELEASED = "none,znorm,tnorm,snorm,ztnorm,tznorm,asnorm1,asnorm2,cn,ucn"
FILES = ["--vectors", "vectors.ark", "--cohort", "cohort.ark", "--trials", "trials"]
SIZE = 300
INDEX = """
import kaldiio
for name in ("vectors", "cohort"):
    kaldiio.save_ark(f"copy.{name}.ark", dict(kaldiio.load_ark(f"{name}.ark")), scp=f"{name}.scp")
"""


def as_wespeaker():
    """From raw scores: each side's whole matrix, sorted, and then one trial at a time."""
    import kaldiio
    import numpy as np

    def units(path, names=None):
        vectors = dict(kaldiio.load_scp_sequential(path))
        matrix = np.array([vectors[name] for name in names or vectors])
        return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)

    trials = [line.split() for line in Path("raw").read_text().splitlines()]
    cohort, sides = units("cohort.scp"), []
    for column in (0, 1):
        names = sorted({trial[column] for trial in trials})
        best = np.sort(units("vectors.scp", names) @ cohort.T)[:, -SIZE:]
        sides.append(dict(zip(names, zip(best.mean(1), best.std(1), strict=True), strict=True)))
        del best
    with open("theirs", "w") as output:
        for model, test, score, label in trials:
            moments = sides[0][model], sides[1][test]
            value = sum((float(score) - mean) / deviation for mean, deviation in moments) / 2
            output.write(f"{model} {test} {value:.5f} {label}\n")


def compare(results, *options):
    command = [SCORENORM, "compare", *FILES, "--speakers", "utt2spk", "--results", results]
    cost = process(*command, *options, stdout=subprocess.DEVNULL)
    with open(f"{results}/eer.csv") as table:
        return cost, sum(1 for _ in csv.DictReader(table))


def scores_in(path):
    return [float(line.split()[2]) for line in Path(path).read_text().splitlines()]


def main(options):
    count, trials = round(150_000 * options.scale), round(580_000 * options.scale)
    bare = prepared(count, 6000, trials)
    step = trials // 500 | 1  # odd, since even lines are nearly all targets
    Path("few").write_text("".join(Path("trials").read_text().splitlines(True)[::step]))
    warm_up = [SCORENORM, "compare", *FILES[:-1], "few", "--methods", "none", "--results", "warm"]
    subprocess.run(warm_up, check=True, capture_output=True)  # compiles the metrics' kernels
    print(f"{count:,} vectors, 6,000 members, {trials:,} trials\n")
    print("| Command | CPU seconds | Bare products | Peak GB | Target |\n|---|---|---|---|---|")
    print(f"| Bare product | {bare:.1f} | 1.00 | | |")
    cost, rows = compare("ten", "--methods", RELEASED)
    row(f"`compare` without `atnorm` and `adnorm`: {rows} rows", cost, bare, "under 20; 1.5 GB")
    cost, rows = compare("all")
    row(f"`compare` with all methods: {rows} rows", cost, bare, "under 40; 1.5 GB")

    cost = process(SCORENORM, "norm", *FILES, "--method", "asnorm1", "-o", "ours")
    row(f"`norm --method asnorm1`, K = {SIZE}", cost, bare, "under 2; 1 GB")
    process(SCORENORM, "norm", *FILES, "--method", "none", "-o", "raw")
    process(sys.executable, "-c", INDEX)
    name, command = "The same in WeSpeaker's way", [__file__, "--as-wespeaker"]
    if options.wespeaker:
        name = "The same by WeSpeaker's script"
        command = [options.wespeaker, "asnorm", str(SIZE), "raw", "theirs"]
        command += ["cohort.scp", "vectors.scp"]
    row(f"{name}, from raw scores", process(sys.executable, *command), bare, "")
    gap = max(abs(a - b) for a, b in zip(scores_in("ours"), scores_in("theirs"), strict=True))
    print(f"\nThe last two differ by at most {gap:.1e}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of the vectors and the trials")
    parser.add_argument(
        "--wespeaker", type=os.path.abspath, help="its bin/score_norm.py, if WeSpeaker is installed"
    )
    parser.add_argument("--as-wespeaker", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.as_wespeaker:
        as_wespeaker()
    else:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            main(arguments)

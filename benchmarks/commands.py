"""Whole commands beside another checkout of scorenorm, such as release 0.1.0.

    commands.py eval OTHER        ten million scores, with intervals
    commands.py open-set OTHER    3,600 enrolled speakers and 16,000 calls

The inputs are synthetic. A figure is the CPU time of a command with all its jobs, and the peak
memory of its largest process.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from norm import DIMENSIONS, process, write_ark

THIS = Path(__file__).resolve().parents[1]
LINES_AT_ONCE = 100_000
METHODS = ["none", "tnorm", "cn", "ucn", "znorm", "snorm", "asnorm1", "asnorm2"]


def write_scores(lines):
    """Labelled scores among 150,000 utterances of 1,250 speakers; one in 20 is a target."""
    import numpy as np

    rng, each = np.random.default_rng(0), 120
    count = each * min(1250, lines // 1000)
    ids = [f"id{10000 + n // each}/{n // 8:011x}/{n % 8:05}.wav" for n in range(count)]
    Path("utt2spk").write_text("".join(f"{name} {name[:7]}\n" for name in ids))
    steps = -(-lines // count)  # each model meets this many tests, all different
    with open("scores", "w") as file:
        for start in range(0, lines, LINES_AT_ONCE):
            model, step = np.divmod(np.arange(start, min(start + LINES_AT_ONCE, lines)), steps)
            own = model - model % each + (model + 1 + step // 20) % each
            width = (count - 2 * each) // steps
            other = (model + each + step * width + rng.integers(width, size=len(step))) % count
            target = step % 20 == 0
            columns = model, np.where(target, own, other), rng.normal(4.0 * target), target
            file.writelines(
                f"{ids[m]} {ids[t]} {s:.6f} {'target' if y else 'nontarget'}\n"
                for m, t, s, y in zip(*(column.tolist() for column in columns), strict=True)
            )


def write_open_set(enrolled, calls, members):
    """Half of the calls are strangers'."""
    import numpy as np

    rng = np.random.default_rng(0)
    voices = rng.standard_normal((2 * enrolled, DIMENSIONS), dtype=np.float32)
    speakers = np.r_[np.arange(enrolled), rng.integers(2 * enrolled, size=calls)]
    vectors = voices[speakers] + 1.7 * rng.standard_normal((len(speakers), DIMENSIONS), np.float32)
    ids = [f"s{speaker}/{row}" for row, speaker in enumerate(speakers)]
    write_ark("vectors.ark", ids, vectors)
    cohort = rng.standard_normal((members, DIMENSIONS), dtype=np.float32)
    write_ark("cohort.ark", (f"cohort{row}" for row in range(members)), cohort)
    lines = [f"{name} s{speaker}\n" for name, speaker in zip(ids, speakers, strict=True)]
    for name, part in {"gallery": lines[:enrolled], "probes": lines[enrolled:]}.items():
        Path(name).write_text("".join(part))
    Path("utt2spk").write_text("".join(lines))


def prepared(writer, *sizes):
    """In a process of its own, since a child's peak memory counts its parent's."""
    code = f"import commands; commands.{writer.__name__}(*{sizes})"
    environment = os.environ | {"PYTHONPATH": str(THIS / "benchmarks") + os.pathsep + source(THIS)}
    subprocess.run([sys.executable, "-c", code], check=True, env=environment)


def source(checkout):
    return str(checkout / "src")


def command(checkout, *arguments, output=subprocess.DEVNULL):
    environment = os.environ | {"PYTHONPATH": source(checkout)}
    options = {"env": environment, "stdout": output, "stderr": subprocess.DEVNULL}
    return process(sys.executable, "-m", "scorenorm", *arguments, **options)


def evaluations(other, scale):
    def evaluate(checkout):
        with open("printed", "w") as printed:
            arguments = ["eval", "scores", "--speakers", "utt2spk", "--json"]
            cost = command(checkout, *arguments, output=printed)
        row = json.loads(Path("printed").read_text())
        return cost, [row["eer_pct"], row["eer_low_pct"], row["eer_high_pct"]]

    for lines in 2_000_000, round(10_000_000 * scale):  # the first compiles the kernels
        prepared(write_scores, lines)
        results = evaluate(THIS), evaluate(other)
    return results


def open_sets(other, scale):
    def run(checkout, results):
        system = {"type": "embeddings", "vectors": "vectors.ark", "cohort": "cohort.ark"}
        experiment = {"task": "open_set", "systems": {"a": system}, "methods": METHODS}
        experiment |= {"gallery": "gallery", "probes": "probes", "cohort_sizes": "log"}
        config = {"results": results, "experiments": {"e": experiment}}
        Path("config.yaml").write_text(json.dumps(config))
        cost = command(checkout, "run", "config.yaml")
        with open(f"{results}/eer.csv") as table:
            return cost, [float(row["eer_pct"]) for row in csv.DictReader(table)]

    for enrolled, calls in (360, 1600), (round(3600 * scale), round(16_000 * scale)):
        prepared(write_open_set, enrolled, calls, 6000)
        results = run(THIS, f"this{calls}"), run(other, f"other{calls}")
    return results


def main():
    measures = {"eval": (evaluations, "at most 0.5"), "open-set": (open_sets, "at most 0.6; 1 GB")}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("other", type=lambda path: Path(path).resolve(), help="another checkout")
    parser.add_argument("--scale", type=float, default=1, help="of the lines, or of both lists")
    options = parser.parse_args()
    function, target = measures[options.measure]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        (ours, our_figures), (theirs, their_figures) = function(options.other, options.scale)
    print("| Checkout | CPU seconds | Ratio | Peak GB | Target |\n|---|---|---|---|---|")
    print(f"| The other | {theirs[0]:.1f} | 1.00 | {theirs[1]:.2f} | |")
    print(f"| This | {ours[0]:.1f} | {ours[0] / theirs[0]:.2f} | {ours[1]:.2f} | {target} |")
    gap = max(abs(a - b) for a, b in zip(our_figures, their_figures, strict=True))
    print(f"\nTheir {len(our_figures)} error rates differ by at most {gap:.1e} points.")


if __name__ == "__main__":
    main()

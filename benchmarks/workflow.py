"""Whole runs of Snakemake.

python benchmarks/workflow.py cores CONFIG   one core against two, and a run with nothing to do
python benchmarks/workflow.py audio          a synthetic open set, and one with ten times the audio
python benchmarks/workflow.py yoho           the prompted task at YOHO's size, on synthetic speech
python benchmarks/workflow.py path CONFIG [CHECKOUT]
                                             the critical path, and the time beside another checkout
python benchmarks/workflow.py compare FOLDER
                                             `compare` beside `snakemake --version`, on the folder's
                                             eval.ark, cohort.ark, trials.txt and utt2spk
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

from scorenorm.pipeline.workflow.plan_file import read_jobs

ROOT = Path(__file__).parents[1]
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode


def seconds(*arguments, program="snakemake", checkout=ROOT):
    command = [sys.executable, "-m", program, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    started = time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - started


def run(config, results, cores=2, checkout=ROOT):
    options = "--configfile", config, "--config", f"results={results}", "--cores", cores
    return seconds("--snakefile", checkout / "Snakefile", *options, checkout=checkout)


def cost(log):
    """A job's seconds and MB, from the last lines of its log."""
    return [float(x) for x in re.findall(r"[\d.]+", " ".join(log.read_text().splitlines()[-2:]))]


def print_jobs(results):
    """The cost of each rule. Returns the largest memory."""
    print("\n| Rule | Jobs | Seconds in all | Longest | Largest, MB |\n|---|---|---|---|---|")
    largest = 0
    for rule in sorted(filter(Path.is_dir, (results / "logs").iterdir())):
        times, sizes = zip(*map(cost, rule.rglob("*.log")), strict=True)
        cells = rule.name, len(times), f"{sum(times):.1f}", f"{max(times):.1f}", f"{max(sizes):.0f}"
        print("", *cells, "", sep=" | ")
        largest = max(largest, *sizes)
    return largest


def print_critical_path(results):
    """The longest chain of jobs, which no number of cores can shorten, beside the sum of all."""
    jobs = read_jobs(results)
    took = {
        name: cost(results / "logs" / f"{job.rule}/{job.key}.log")[0] for name, job in jobs.items()
    }

    @cache
    def longest(name):
        length, chain = max(map(longest, jobs[name].input_paths()), default=(0, ()))
        return length + took[name], (*chain, name)

    (length, chain), total = max(map(longest, jobs)), sum(took.values())
    print("\n" + " -> ".join(f"{jobs[name].rule} {took[name]:.1f}" for name in chain))
    print(f"Critical path {length:.1f} s of {total:.1f} s: 1/{total / length:.1f} (target 1/6)")


def path(scratch, config, other=None):
    """Each checkout runs twice, in turn, since its first run may compile kernels."""
    checkouts = [ROOT, *([Path(other).resolve()] if other else [])]
    rounds = [
        [run(config, scratch / f"{index}-{turn}", checkout=c) for index, c in enumerate(checkouts)]
        for turn in range(2)
    ]
    print_jobs(scratch / "0-1")
    print_critical_path(scratch / "0-1")
    ours, *theirs = map(min, zip(*rounds, strict=True))
    print(f"Two cores: {ours:.1f} s")
    for took in theirs:
        print(f"{other}: {took:.1f} s, so this takes {ours / took:.2f} times as long (target 1.1)")


def compare(scratch, folder):
    files = {"vectors": "eval.ark", "cohort": "cohort.ark", "trials": "trials.txt"}
    options = [f"--{key}={folder}/{name}" for key, name in files.items()]
    options += [f"--speakers={folder}/utt2spk", "--cores=2"]

    def once(turn):
        took = seconds("compare", *options, f"--results={scratch}/{turn}", program="scorenorm")
        return took, seconds("--version")

    took, bare = map(min, zip(*map(once, range(4)), strict=True))
    print_jobs(scratch / "3")
    print(f"\ncompare {took:.2f} s, --version {bare:.2f} s: {took / bare:.1f} times (target 14)")


def run_settings(folder, config):
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    took = run(folder / "config.json", folder / "results")
    return took, print_jobs(folder / "results")


def cores(scratch, config):
    run(config, scratch / "warm")  # fills numba's cache and the page cache
    one, two = (run(config, scratch / str(count), count) for count in (1, 2))
    print_jobs(scratch / "2")
    print(f"\nOne core {one:.1f} s, two {two:.1f} s: {one / two:.2f} times (target 1.7)")
    pairs = [(run(config, scratch / "2"), seconds("--version")) for _ in range(7)]
    idle, bare = map(min, zip(*pairs, strict=True))
    print(f"Nothing to do {idle:.2f} s, --version {bare:.2f} s: {idle / bare:.2f} (target 2)")


def audio(scratch):
    def config(scale):
        stm = {"format": "synthetic", "layout": "stm"}
        protocol = {"enrolled": 68, "unknown": 57, "segment_seconds": 10}
        return {
            "corpora": {
                "news": stm | {"speakers": 125, "sessions": 2, "seconds": 60 * scale},
                "archive": stm | {"speakers": 200, "sessions": 1, "seconds": 30 * scale},
            },
            "experiments": {
                "scale": {"task": "open_set", "corpus": "news", "world": "archive"}
                | {"protocol": protocol, "cohort_sizes": "all"}
                | {"systems": {"gmm": {"type": "gmm"}, "map": {"type": "gmm_map"}}}
            },
        }

    small, large = (run_settings(scratch / str(scale), config(scale)) for scale in (1, 10))
    print(f"\nTime {small[0]:.0f} s and {large[0]:.0f} s: {large[0] / small[0]:.1f} (target 10)")
    print(f"Memory {small[1]:.0f} and {large[1]:.0f} MB: {large[1] / small[1]:.2f} (target 2)")


def yoho(scratch):
    corpora = {
        "locks": {"format": "synthetic", "layout": "yoho", "speakers": 138},
        "sentences": {"format": "synthetic", "layout": "timit", "speakers": 630},
    }
    experiment = {"task": "prompted", "corpus": "locks", "world": "sentences"}
    experiment |= {"protocol": {"cohort_speakers": 20}, "systems": {"mllr": {"type": "hmm"}}}
    took, largest = run_settings(scratch, {"corpora": corpora, "experiments": {"e": experiment}})
    trials = (scratch / "results" / "e" / "trials.csv").read_text()
    print(f"\n{trials.count(',target,')} and {trials.count(',nontarget,')} trials in {took:.0f} s")
    print(f"Largest job {largest:.0f} MB (target 1500)")


if __name__ == "__main__":
    benchmarks = {"cores": cores, "audio": audio, "yoho": yoho, "path": path, "compare": compare}
    if len(sys.argv) < 2 or sys.argv[1] not in benchmarks:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        benchmarks[sys.argv[1]](Path(folder), *sys.argv[2:])

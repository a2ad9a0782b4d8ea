"""Whole runs of Snakemake.

python benchmarks/workflow.py cores CONFIG   one core against two, and a run with nothing to do
python benchmarks/workflow.py audio          a synthetic open set, and one with ten times the audio
python benchmarks/workflow.py yoho           the prompted task at YOHO's size, on synthetic speech
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SNAKEMAKE = [sys.executable, "-m", "snakemake"]
SNAKEFILE = Path(__file__).parents[1] / "Snakefile"


def seconds(*arguments):
    started = time.perf_counter()
    done = subprocess.run([*SNAKEMAKE, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - started


def run(config, results, cores=2):
    options = "--configfile", config, "--config", f"results={results}"
    return seconds("--snakefile", SNAKEFILE, *options, "--cores", cores)


def print_jobs(results):
    """The cost of each rule, from the last lines of each job's log. Returns the largest memory."""
    print("\n| Rule | Jobs | Seconds in all | Longest | Largest, MB |\n|---|---|---|---|---|")
    largest = 0
    for rule in sorted((results / "logs").iterdir()):
        lines = [" ".join(log.read_text().splitlines()[-2:]) for log in rule.iterdir()]
        times, sizes = zip(*(map(float, re.findall(r"[\d.]+", x)) for x in lines), strict=True)
        cells = rule.name, len(times), f"{sum(times):.1f}", f"{max(times):.1f}", f"{max(sizes):.0f}"
        print("", *cells, "", sep=" | ")
        largest = max(largest, *sizes)
    return largest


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
    benchmarks = {"cores": cores, "audio": audio, "yoho": yoho}
    if len(sys.argv) < 2 or sys.argv[1] not in benchmarks:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        benchmarks[sys.argv[1]](Path(folder), *sys.argv[2:])

"""Normalisation of embeddings at VoxCeleb1-E's size, against the bare matrix product.

The vectors are synthetic. Each figure is of a whole process on one thread, and the jobs are the
workflow's own stages. Run `python benchmarks/norm.py --help` for the larger runs.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import measure  # noqa: F401  (one thread, here and in the child processes)

DIMENSIONS = 256
SCORENORM = str(Path(sys.executable).with_name("scorenorm"))
# numba compiles its kernels once per installation, which is not what is measured.
COMPILE = """
import numpy as np
from scorenorm.norms.ranking import CompiledRanker, KeptRanks
for members in (9, 70_000):
    ranker, scores = CompiledRanker([2]), np.zeros((2, members), np.float32)
    ranker.top_moments(scores)
    ranker.averager(scores.T)(ranker.ranks(scores))
ranker, scores, rows = CompiledRanker([1, 9]), np.zeros((2, 9), np.float32), np.arange(2)
kept = KeptRanks(ranker, 9)
kept.make_room(2)
kept.keep(slice(2), ranker.ranks(scores))
kept.moments(scores, rows, rows)
"""
JOB = """
import json, pathlib, pkgutil, sys
from scorenorm.process import tune_process
tune_process()
from scorenorm.store.artifact import Artifact, write_artifact
function, output, inputs, params = json.loads(sys.argv[1])
inputs = {name: path and Artifact(pathlib.Path(path)) for name, path in inputs.items()}
with write_artifact(pathlib.Path(output)) as out:
    pkgutil.resolve_name("scorenorm." + function)(out, **inputs, **params)
"""


def write_ark(path, ids, vectors):
    header = b" \0BFV \x04" + DIMENSIONS.to_bytes(4, "little")
    with open(path, "wb") as ark:
        for name, vector in zip(ids, vectors, strict=True):
            ark.write(name.encode() + header + vector.tobytes())


def prepare(count, members, trials):
    """Write the inputs, and print the least time of the vectors-by-cohort product."""
    import numpy as np

    rng = np.random.default_rng(0)
    speakers = np.arange(count) // 120
    voices = rng.standard_normal((speakers[-1] + 1, DIMENSIONS), dtype=np.float32)
    vectors = voices[speakers] + 2 * rng.standard_normal((count, DIMENSIONS), dtype=np.float32)
    cohort = rng.standard_normal((members, DIMENSIONS), dtype=np.float32)
    ids = [f"id1{speaker:04}/{row * 7919:011x}/00001.wav" for row, speaker in enumerate(speakers)]
    write_ark("vectors.ark", ids, vectors)
    write_ark("cohort.ark", (f"cohort{row}" for row in range(members)), cohort)
    Path("utt2spk").write_text("".join(f"{name} {name[:7]}\n" for name in ids))
    model = np.arange(trials) * count // trials
    far = rng.integers(1, count, trials)
    test = (model + np.where(np.arange(trials) % 2, far, far % 30 + 1)) % count
    with open("trials", "w") as listed:
        for left, right in zip(model.tolist(), test.tolist(), strict=True):
            listed.write(f"{int(speakers[left] == speakers[right])} {ids[left]} {ids[right]}\n")

    # Into a reused buffer, which is faster than making the whole matrix.
    rows = min(2048, 2**27 // members, count)
    buffer, best = np.zeros((rows, members), np.float32), float("inf")
    for _ in range(2 if members < 100_000 else 1):
        started = time.process_time()
        for start in range(0, count, rows):
            block = vectors[start : start + rows]
            np.matmul(block, cohort.T, out=buffer[: len(block)])
        best = min(best, time.process_time() - started)
    print(best)


def prepared(count, members, trials):
    """`prepare` in a process of its own, since a child's peak memory counts its parent's."""
    setup = [sys.executable, __file__, "--prepare", *map(str, (count, members, trials))]
    subprocess.run([sys.executable, "-c", COMPILE], check=True)
    return float(subprocess.check_output(setup))


def process(*command, **options):
    """The CPU seconds and the peak gigabytes of one process."""
    child = subprocess.Popen(command, **options)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("A measured process failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def job(function, output, inputs, **params):
    return process(
        sys.executable, "-W", "ignore", "-c", JOB, json.dumps([function, output, inputs, params])
    )


def normalise(method, sizes):
    raw = {"raw": "raw.npz"}
    return job(
        "pipeline.stages.normalise:normalise",
        "out.npz",
        raw,
        task="verification",
        methods=[method],
        sizes=sizes,
    )


def fifty_sizes(members):
    """Log-spaced up to the whole cohort, so that every score must be sorted."""
    sizes = [2]
    for left in range(49, 0, -1):
        sizes.append(max(sizes[-1] + 1, round(sizes[-1] * (members / sizes[-1]) ** (1 / left))))
    return sizes


def row(name, cost, base, target):
    print(
        f"| {name} | {cost[0]:.1f} | {cost[0] / base:.2f} | {cost[1]:.2f} | {target} |", flush=True
    )


def main(options):
    count, trials = round(150_000 * options.scale), round(580_000 * options.scale)
    trials = round(3_500_000 * options.scale) if options.cn_celeb else trials
    members, size = (400_000, 20_000) if options.big_cohort else (6000, 300)
    bare = prepared(count, members, trials)
    print(f"{count:,} vectors, {members:,} members, {trials:,} trials, K = {size:,}\n")
    print("| Process | CPU seconds | Ratio | Peak GB | Target |\n|---|---|---|---|---|")
    print(f"| Bare product | {bare:.1f} | 1.00 | | |")
    command = (
        "norm --vectors vectors.ark --cohort cohort.ark --trials trials --method asnorm1 "
        f"--cohort-size {size} -o scores"
    )
    cost = process(SCORENORM, *command.split())
    larger = options.cn_celeb or options.big_cohort
    row("`scorenorm norm`, to the product", cost, bare, "" if larger else "under 2; 1 GB")
    if options.command_only:
        return
    listed = {"trials": "trials", "columns": None, "speakers": "utt2spk", "enrolment": None}
    job(
        "pipeline.stages.listed:list_trials",
        "protocol.npz",
        {"manifest": None},
        **listed,
        open_set=False,
    )
    inputs = {"protocol": "protocol.npz", "set_aside": None, "backend": None}
    params = {"vectors": "vectors.ark", "vector_ids": None, "mean": None, "seed": 0}
    params["settings"] = {"cohort": "cohort.ark", "speakers": "utt2spk"}
    cost = job("systems.embeddings.gather:score_embeddings", "raw.npz", inputs, **params)
    row("Raw scores job, to the product", cost, bare, "1.5 GB")
    one = normalise("asnorm1", [size])
    row("`asnorm1` job, to the product", one, bare, "1.5 GB")
    many = normalise("asnorm1", fifty_sizes(size if options.big_cohort else members))
    row("`asnorm1` job at 50 sizes, to one size", many, one[0], "under 3; 1.5 GB")
    for method in [] if options.big_cohort else ["cn", "asnorm2"]:
        row(f"`{method}` job, to the product", normalise(method, [size]), bare, "1.5 GB")
    if not larger:
        row("`atnorm` job, to the product", normalise("atnorm", [size]), bare, "1.5 GB")
        row("`adnorm` job, to the product", normalise("adnorm", [size]), bare, "under 6; 1.5 GB")
    for method in options.log:
        row(f"`{method}` job at `log`, to the product", normalise(method, "log"), bare, "1.5 GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cn-celeb", action="store_true", help="3.5 million trials")
    parser.add_argument("--big-cohort", action="store_true", help="400,000 members, K = 20,000")
    parser.add_argument("--scale", type=float, default=1, help="of the vectors and the trials")
    parser.add_argument("--command-only", action="store_true", help="skip the workflow's jobs")
    parser.add_argument("--log", nargs="*", default=[], help="methods to run on the log grid too")
    parser.add_argument("--prepare", nargs=3, type=int, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.prepare:
        prepare(*arguments.prepare)
    else:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            main(arguments)

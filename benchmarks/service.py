"""A bundle in service, on synthetic vectors.

service.py threshold [POPULATIONS]   false alarms of fresh strangers, asked for 1 %
service.py real FOLDER               the same on a folder's eval.ark and cohort.ark
service.py identify                  one call, against its bare products
service.py apply [VECTORS]           memory, against a tenth of the vectors
"""

from measure import best_seconds  # isort: skip

import os
import subprocess
import sys
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import kaldiio
import numpy as np

from scorenorm import Recogniser
from scorenorm.formats.speakers import read_speakers
from scorenorm.formats.vectors import read_vectors
from scorenorm.pipeline.config.check import check_config
from scorenorm.pipeline.plan.workflow import plan_workflow
from scorenorm.pipeline.workflow.runner import run_with_inputs
from scorenorm.recogniser import batch
from scorenorm.recogniser.build import build_bundle
from scorenorm.recogniser.enrolment import read_enrolment, with_speakers
from scorenorm.store.published import RESULTS, Receipt, write_receipt


def voices(rng, prefix, speakers, each, dimensions, noise=1.0):
    """By speaker. Each vector has its own share of one common direction."""
    centres = rng.normal(size=(speakers, 1, dimensions))
    bias = rng.uniform(0, 1, (speakers, each, 1))
    vectors = np.float32(centres + noise * rng.normal(size=(speakers, each, dimensions)) + bias)
    return {f"{prefix}{number}": own for number, own in enumerate(vectors)}


def flat(speakers, takes=slice(None)):
    return {f"{s}/{n}": own[n] for s, own in speakers.items() for n in range(len(own))[takes]}


def benchmarked(enrolled, strangers, cohort, methods, size, *, each=2):
    """Run the experiment in the working folder, up to what a bundle needs."""
    lists = {"gallery": flat(enrolled, slice(each))}
    lists["probes"] = flat(enrolled, slice(each, None)) | flat(strangers)
    kaldiio.save_ark("eval.ark", lists["gallery"] | lists["probes"])
    kaldiio.save_ark("cohort.ark", cohort)
    for path, vectors in lists.items():
        Path(path).write_text("".join(f"{name} {name.split('/')[0]}\n" for name in vectors))
    system = {"type": "embeddings", "vectors": "eval.ark", "cohort": "cohort.ark"}
    experiment = {"task": "open_set", "gallery": "gallery", "probes": "probes", "methods": methods}
    experiment |= {"systems": {"a": system}, "cohort_sizes": [size], "bootstrap_draws": 0}
    workflow = plan_workflow(check_config({"experiments": {"e": experiment}}))
    run_with_inputs(workflow.plan, workflow.plan.jobs[workflow.scores[0]["conclusion"]])
    write_receipt(Path("results"), Receipt(RESULTS, "finished", {}, scores=workflow.scores))
    return {method: build_bundle(Path("results"), "e", method=method) for method in methods}


def false_alarms(bundle, strangers):
    return 100 * np.mean(
        [m.accepted for _, m in batch.winners(bundle, flat(strangers).items(), {}, print)]
    )


def growth(enrolled, later, strangers, fresh, cohort):
    """By method, per cent: at first; after growing, at the first threshold; and at the new one."""
    figures = {}
    for method, bundle in benchmarked(
        enrolled, strangers, cohort, ["none", "tnorm", "ucn", "asnorm1"], 5
    ).items():
        read = {n: read_enrolment(bundle, n, own[:2], {}, force=True) for n, own in later.items()}
        grown = with_speakers(bundle, read)
        unchanged = replace(grown, threshold=bundle.threshold)
        figures[method] = [false_alarms(each, fresh) for each in (bundle, unchanged, grown)]
    return figures


def print_means(runs, spread):
    print("| Method | As bundled | Grown, old threshold | New threshold |\n|---|---|---|---|")
    for method in runs[0]:
        figures = np.array([run[method] for run in runs])
        cells = (
            f"{each.mean():.2f} ({spread(each)[0]:.2f} to {spread(each)[1]:.2f})"
            for each in figures.T
        )
        print("", f"`{method}`", *cells, "", sep=" | ")


def threshold(populations="30"):
    runs = []
    for seed in range(int(populations)):
        rng = np.random.default_rng(seed)
        sizes = {"e": (10, 8), "l": (30, 2), "s": (200, 10), "f": (300, 10), "c": (100, 1)}
        *groups, cohort = (voices(rng, name, *size, 32) for name, size in sizes.items())
        runs.append(growth(*groups, flat(cohort)))
    print("Synthetic. False alarms, %, with the 95 % interval of the mean. Target: 0.7 to 1.3.\n")
    print_means(runs, lambda x: x.mean() + np.array([-1.96, 1.96]) * x.std(ddof=1) / len(x) ** 0.5)


def real(folder, splits="30"):
    folder = START / folder
    ids, values = read_vectors(folder / "eval.ark")
    owners = read_speakers(folder / "utt2spk")
    speakers = np.array([owners[name].speaker for name in ids])
    by_speaker = {str(name): values[speakers == name] for name in np.unique(speakers)}
    cohort, runs = dict(zip(*read_vectors(folder / "cohort.ark"), strict=True)), []
    for seed in range(int(splits)):
        order = np.random.default_rng(seed).permutation(list(by_speaker))
        parts = np.split(order, [10, 40, (len(order) + 40) // 2])
        runs.append(growth(*({str(s): by_speaker[s] for s in part} for part in parts), cohort))
    print("False alarms, %: the mean, and the range of 90 % of the splits of the speakers.\n")
    print_means(runs, lambda x: np.quantile(x, [0.05, 0.95]))


def large(methods):
    rng = np.random.default_rng(0)
    enrolled, strangers = voices(rng, "e", 3600, 1, 256), voices(rng, "s", 500, 2, 256)
    enrolled |= voices(rng, "e", 100, 3, 256)
    return benchmarked(
        enrolled, strangers, flat(voices(rng, "c", 6000, 1, 256)), methods, 300, each=1
    )


def identify():
    calls = np.float32(np.random.default_rng(1).normal(size=(100, 256)))
    # How often each method needs the cohort's product: with the test, and with the winner.
    products = {"none": 0, "tnorm": 0, "ucn": 0, "cn": 0, "snorm": 2, "asnorm1": 2, "asnorm2": 2}
    print("| Method | Per call, ms | Over its bare products | Target |\n|---|---|---|---|")
    for method, bundle in large(list(products)).items():
        recogniser, scorer = Recogniser(bundle), bundle.systems[""].scorer
        matrices = [scorer.models] + [scorer.members] * products[method]
        ours, bare = best_seconds(
            lambda r=recogniser: [r.identify(call) for call in calls],
            lambda m=matrices: [matrix @ call for call in calls for matrix in m],
        )
        print(f"| `{method}` | {10 * ours:.2f} | {ours / bare:.2f} | at most 3 |")


def apply(vectors="1000000"):
    Recogniser(large(["asnorm1"])["asnorm1"]).save("bundle.npz")
    rng = np.random.default_rng(1)
    print("| Vectors | CPU seconds | Peak MB |\n|---|---|---|")
    for count in int(vectors) // 10, int(vectors):
        with open("calls.ark", "wb") as ark:
            for start in range(0, count, 10_000):
                block = rng.standard_normal((min(10_000, count - start), 256), np.float32)
                kaldiio.save_ark(ark, {f"call{start + n}": row for n, row in enumerate(block)})
        done = subprocess.run(
            [sys.executable, "-c", APPLY], check=True, capture_output=True, text=True
        )
        print(f"| {count:,} | {done.stdout.strip()} |")


APPLY = """
import time
from scorenorm.cli.main import app
app("apply bundle.npz --vectors calls.ark -o /dev/null".split(), standalone_mode=False)
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
print(f"{time.process_time():.0f} | {peak * 1024 / 1e6:.0f}")
"""
START = Path.cwd()

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        {"threshold": threshold, "real": real, "identify": identify, "apply": apply}[sys.argv[1]](
            *sys.argv[2:]
        )

"""A submission of 5 million trials, against `scorenorm norm` on the same list.

The vectors are synthetic, as in norm.py. The development set is run first, as a user has done by
then. Each figure is of a command and all its processes, on one thread.
"""

import argparse
import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

import yaml
from norm import SCORENORM, prepared, process

SIZE = 300


def experiment(folder):
    system = {"type": "embeddings", "vectors": f"{folder}/vectors.ark", "cohort": "cohort.ark"}
    return {"task": "verification", "trials": f"{folder}/trials", "systems": {"cosine": system}}


def write_inputs(scale):
    os.mkdir("dev")
    with contextlib.chdir("dev"):
        prepared(4800, 10, 40_000)
        for path in map(Path, ["vectors.ark", "trials", "utt2spk"]):
            path.write_bytes(path.read_bytes().replace(b"id10", b"id90"))
    os.mkdir("eval")
    with contextlib.chdir("eval"):
        prepared(round(150_000 * scale), 6000, round(5_000_000 * scale))
        subprocess.run("cut -d' ' -f2- trials > pairs && mv pairs trials", shell=True, check=True)
    os.rename("eval/cohort.ark", "cohort.ark")
    keys = {"speakers": "dev/utt2spk", "methods": ["asnorm1"], "cohort_sizes": [SIZE]}
    experiments = {"dev": experiment("dev") | keys}
    Path("dev.yaml").write_text(yaml.safe_dump({"experiments": experiments}))
    experiments["eval"] = experiment("eval") | {"tune_on": "dev"}
    Path("both.yaml").write_text(yaml.safe_dump({"experiments": experiments}))


def cost(command):
    return process(SCORENORM, *command.split(), stdout=subprocess.DEVNULL)


def main(scale):
    write_inputs(scale)
    development = cost("run dev.yaml --cores 1")
    command = (
        "norm --vectors eval/vectors.ark --cohort cohort.ark --trials eval/trials "
        f"--method asnorm1 --cohort-size {SIZE} -o scores.txt"
    )
    cost(command)  # or `norm` alone would pay for compiling the scanner and for cold files
    norm = cost(command)
    run = cost("run both.yaml --cores 1")
    export = cost(f"export results eval cosine asnorm1 {SIZE} --format nist -o output.tsv")
    print("| Command | CPU seconds | Ratio | Peak GB | Target |\n|---|---|---|---|---|")
    for name, (seconds, peak), target in [
        ("`norm`", norm, ""),
        ("`run`", run, ""),
        ("`export`", export, ""),
        ("The submission: both", (run[0] + export[0], max(run[1], export[1])), "1.5; 2 GB"),
        ("Before it, development's `run`", development, ""),
    ]:
        print(f"| {name} | {seconds:.1f} | {seconds / norm[0]:.2f} | {peak:.2f} | {target} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of the vectors and the trials")
    parser.add_argument("--folder", help="an empty one, in which the files are kept")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(arguments.folder or scratch):
        main(arguments.scale)

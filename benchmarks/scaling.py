"""How the open-set and service commands grow with ten times the calls.

The vectors are synthetic: 1,000 enrolled speakers, a cohort of 6,000, and 10,000 or 100,000 calls.
With a model and a folder of audio, `embed` runs too, on a tenth of 300 files and on all of them.
"""

import argparse
import os
import tempfile
from pathlib import Path

from commands import THIS, command, prepared, write_open_set

LISTS = "--open-set --gallery gallery --probes probes --vectors vectors.ark --cohort cohort.ark"
COMMANDS = {
    "compare --open-set": f"compare {LISTS} --methods none,tnorm,ucn,asnorm1",
    "norm --open-set": f"norm {LISTS} --method asnorm1 -o winners",
    "bundle": "bundle results compare --method asnorm1 -o bundle.npz",
    "enrol": "enrol bundle.npz newcomer --vectors cohort.ark cohort0",
}


def costs(scale, options):
    os.chdir(tempfile.mkdtemp(dir=options.scratch))
    prepared(write_open_set, 1000, 10_000 * scale, 6000)
    found = {name: command(THIS, *line.split()) for name, line in COMMANDS.items()}
    if options.model:
        files = sorted(path for path in options.audio.rglob("*.*") if path.suffix != ".txt")
        Path("audio").mkdir()
        for path in files[:300][:: 10 // scale]:
            Path("audio", path.name).symlink_to(path)
        found["embed"] = command(THIS, "embed", "audio", "--model", options.model, "-o", "v.ark")
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "model", "audio":
        parser.add_argument(name, nargs="?", type=lambda path: Path(path).resolve())
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as arguments.scratch:
        costs(1, arguments)  # compiles the kernels
        small, large = costs(1, arguments), costs(10, arguments)
    print("| Command | CPU seconds | Times | Peak GB | Times |\n|---|---|---|---|---|")
    for name, (seconds, peak) in small.items():
        more, higher = large[name]
        print(f"| `{name}` | {seconds:.1f}, {more:.1f} | {more / seconds:.1f} ", end="")
        print(f"| {peak:.2f}, {higher:.2f} | {higher / peak:.1f} |")

"""The time to read large lists and vector files, beside another checkout such as the last release.

    python benchmarks/reading.py ../release [--lines 10000000]

The files are synthetic. Each time is the least CPU time of several reads, each in a new process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import measure  # noqa: F401  (one thread, here and in the child processes)

UTTERANCES, DIMENSIONS, LINES_AT_ONCE = 150_000, 256, 100_000
# Each file's reader in scorenorm.formats, and the template of its lines.
LISTS = {
    "Kaldi scores with labels": ("scores:read_scores", "{m} {t} {s:.6f} {word}\n"),
    "CSV scores": ("scores:read_scores", "{m},{t},{s:.6f}\n"),
    "VoxCeleb trials": ("trials:read_trials", "{y} {m} {t}\n"),
}
TIMED = """
import pkgutil, sys, time
reader = pkgutil.resolve_name("scorenorm.formats." + sys.argv[1])
started = time.process_time()
reader(sys.argv[2])
print(time.process_time() - started)
"""


def write_list(path, template, ids, lines):
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        for start in range(0, lines, LINES_AT_ONCE):
            rows = np.arange(start, min(start + LINES_AT_ONCE, lines))
            # No pair comes twice.
            models, tests = (
                rows // 100 % len(ids),
                (rows * 7919 + rows // 100 // len(ids)) % len(ids),
            )
            columns = models, tests, rng.normal(size=len(rows)), rng.integers(2, size=len(rows))
            file.writelines(
                template.format(m=ids[m], t=ids[t], s=s, y=y, word=("nontarget", "target")[y])
                for m, t, s, y in zip(*(column.tolist() for column in columns), strict=True)
            )


def files(path, lines):
    """Write each input to `path` in turn, and yield its name and reader."""
    count = min(UTTERANCES, max(lines // 10, 1000))
    ids = [f"id{10000 + n // 120}/{n // 8:011x}/{n % 8:05}.wav" for n in range(count)]
    for name, (reader, template) in LISTS.items():
        write_list(path, template, ids, lines)
        yield f"{name}, {lines:,} lines", reader
    path.write_text("".join(f"{name} {name[:7]}\n" for name in ids))
    yield f"utt2spk, {count:,} lines", "speakers:read_speakers"
    header = b" \0BFV \x04" + DIMENSIONS.to_bytes(4, "little")
    vectors = np.random.default_rng(0).standard_normal((count, DIMENSIONS), np.float32)
    with path.open("wb") as ark:
        ark.writelines(n.encode() + header + v.tobytes() for n, v in zip(ids, vectors, strict=True))
    yield f"Binary ark, {count:,} vectors", "vectors:read_vectors"


def seconds(checkout, reader, path):
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    command = [sys.executable, "-c", TIMED, reader, str(path)]
    return float(subprocess.check_output(command, env=environment))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="another checkout of scorenorm")
    parser.add_argument("--lines", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not (options.other / "src" / "scorenorm").is_dir():
        parser.error(f"{options.other} has no src/scorenorm")
    checkouts = Path(__file__).resolve().parents[1], options.other.resolve()
    print(f"{'':<46}{'this':>8}{'other':>8}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        for name, reader in files(path, options.lines):
            times = [[seconds(c, reader, path) for c in checkouts] for _ in range(options.rounds)]
            this, other = np.min(times, axis=0)
            print(f"{name:<46}{this:>7.2f}s{other:>7.2f}s{this / other:>8.2f}", flush=True)


if __name__ == "__main__":
    main()

"""Writing trials.csv with pandas, against the standard library's csv module."""

from measure import best_seconds  # isort: skip

import argparse
import csv
import io

import numpy as np
import pandas as pd

from scorenorm.formats.csv_frames import csv_bytes

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--trials", type=int, default=2_000_000)
count = parser.parse_args().trials

ids = [f"id{index // 100:05}/{index:06}.wav" for index in range(100_000)]
models, tests = np.random.default_rng(0).integers(len(ids), size=(2, count))


def with_pandas():
    names = {"model": models, "test": tests}
    frame = pd.DataFrame({name: pd.Categorical(ids)[at] for name, at in names.items()})
    return csv_bytes(frame.assign(label="target", variant="", repeat=0))


def with_csv():
    """It escapes no formulas, so this is a lower bound for code written by hand."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["model", "test", "label", "variant", "repeat"])
    pairs = zip(models.data, tests.data, strict=True)
    writer.writerows((ids[model], ids[test], "target", "", 0) for model, test in pairs)
    return text.getvalue().encode()


assert with_pandas() == with_csv()
ours, bare = best_seconds(with_pandas, with_csv, rounds=2)
print(f"{count:,} trials: pandas {ours:.2f} s, csv {bare:.2f} s, ratio {ours / bare:.2f}")

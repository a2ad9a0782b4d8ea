"""Training PLDA on a million synthetic vectors, from an ark and its utt2spk.

Each figure is of whole processes on one thread. Kaldi's recipe runs beside ours if its programs
are on the PATH; conda-forge has them, as `kaldi`.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from norm import DIMENSIONS, job, process, write_ark

LDA_DIM, UTTERANCES = 150, 170  # per speaker on average, as in VoxCeleb2
KALDI = f"""
set -eo pipefail
exec 2>kaldi.log
ivector-mean ark:train.ark mean.vec
centred() {{ ivector-subtract-global-mean mean.vec ark:train.ark ark:-; }}
centred | ivector-compute-lda --dim={LDA_DIM} ark:- ark:utt2spk transform.mat
centred | transform-vec transform.mat ark:- ark:- | ivector-normalize-length ark:- ark:- |
    ivector-compute-plda ark:spk2utt ark:- plda
"""
SCIKIT_LEARN = f"""
from scorenorm.formats.vectors import read_vectors
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
ids, vectors = read_vectors("train.ark")
speakers = [int(name[2:7]) for name in ids]
LinearDiscriminantAnalysis("eigen", n_components={LDA_DIM}).fit(vectors, speakers)
"""
AGREEMENT = """
import pathlib
from scorenorm.backends.kaldi import read_kaldi_backend
from scorenorm.backends.base import load_backend
from scorenorm.formats.vectors import read_vectors
from scorenorm.store.artifact import Artifact
some = read_vectors("train.ark").values[::997]
backends = load_backend(Artifact(pathlib.Path("plda.npz"))), read_kaldi_backend(pathlib.Path())
ours, theirs = (each.score(each.transform(some), each.transform(some)) for each in backends)
print(f"\\nScores differ by at most {abs(ours - theirs).max() / theirs.std():.1e} deviations.")
"""


def prepare(count):
    import numpy as np

    rng = np.random.default_rng(0)
    speakers = np.sort(rng.integers(0, count // UTTERANCES, count))
    spread = np.linspace(1, 0.2, DIMENSIONS, dtype=np.float32)
    voices = spread * rng.standard_normal((speakers[-1] + 1, DIMENSIONS), dtype=np.float32)
    vectors = rng.standard_normal((count, DIMENSIONS), dtype=np.float32) + voices[speakers]
    ids = [f"id{speaker:05}/{row:011x}/00001.wav" for row, speaker in enumerate(speakers)]
    write_ark("train.ark", ids, vectors)
    Path("utt2spk").write_text("".join(f"{name} {name[:7]}\n" for name in ids))
    lists = np.split(np.array(ids), np.flatnonzero(np.diff(speakers)) + 1)
    Path("spk2utt").write_text("".join(f"{own[0][:7]} {' '.join(own)}\n" for own in lists))


def main(count):
    process(sys.executable, __file__, "--prepare", "--vectors", str(count))
    settings = {"backend": "plda", "train": "train.ark", "train_speakers": "utt2spk"}
    settings["lda_dim"] = LDA_DIM
    ours = job("systems.embeddings.training:train_on_files", "plda.npz", {}, settings=settings)

    def row(name, cost, target=""):
        figures = f"{cost[0]:.1f} | {cost[0] / ours[0]:.2f} | {cost[1]:.2f}"
        print(f"| {name} | {figures} | {target} |", flush=True)

    print(f"{count:,} vectors of {DIMENSIONS}, LDA to {LDA_DIM}\n")
    print("| Training | CPU seconds | Over ours | Peak GB | Target |\n|---|---|---|---|---|")
    row("The `backend` job", ours, "3 GB")
    row("scikit-learn's LDA alone", process(sys.executable, "-c", SCIKIT_LEARN))
    if shutil.which("ivector-compute-plda"):
        row("Kaldi's mean, LDA and PLDA", process("bash", "-c", KALDI), "1 or more")
        process(sys.executable, "-c", AGREEMENT)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vectors", type=int, default=1_000_000, help="from 50,000")
    parser.add_argument("--prepare", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.prepare:
        prepare(arguments.vectors)
    else:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            main(arguments.vectors)

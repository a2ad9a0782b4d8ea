"""A small set of synthetic embeddings, as a user's files in the working folder."""

import re
from pathlib import Path

import kaldiio
import numpy as np

DIMENSIONS = 16


def write_embeddings():
    """Write eval.ark, cohort.ark, trials.txt and utt2spk. Returns the vectors, cohort and pairs."""
    rng = np.random.default_rng(0)

    def speakers(prefix, count, each):
        voices = rng.normal(0.3, size=(count, DIMENSIONS))
        return {
            f"{prefix}{speaker}-{take}": np.float32(voice + rng.normal(size=DIMENSIONS))
            for speaker, voice in enumerate(voices)
            for take in range(each)
        }

    vectors, cohort = speakers("s", 8, 3), speakers("c", 12, 2)
    pairs = [(model, test) for model in vectors for test in vectors if model < test]
    pairs = [pairs[row] for row in rng.permutation(len(pairs))]
    save("eval.ark", vectors)
    save("cohort.ark", cohort)
    write("trials.txt", [(int(speaker_of(m) == speaker_of(t)), m, t) for m, t in pairs])
    write("utt2spk", [(name, speaker_of(name)) for name in vectors])
    return vectors, cohort, pairs


def speaker_of(name):
    return name.split("-")[0]


def save(path, vectors):
    kaldiio.save_ark(path, {name: np.float32(vector) for name, vector in vectors.items()})


def write(path, rows):
    Path(path).write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))


def cosine(a, b):
    return float(np.dot(a, b) / np.linalg.norm(a) / np.linalg.norm(b))


def asnorm1_by_hand(model, test, members, size):
    sides = [sorted(cosine(side, member) for member in members)[-size:] for side in (model, test)]
    return np.mean([(cosine(model, test) - np.mean(top)) / np.std(top) for top in sides])


def example(page, language, index=0):
    """A block of code in that language on a page of the docs."""
    text = (Path(__file__).parents[1] / "docs" / page).read_text(encoding="utf-8")
    return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)[index]

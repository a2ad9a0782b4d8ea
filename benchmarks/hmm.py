"""One utterance against 21 sentence models, emissions and alignment included, beside hmmlearn."""

from measure import best_seconds  # isort: skip

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from scorenorm.corpora.lexicon import Lexicon
from scorenorm.models.hmm.bank import HmmBank
from scorenorm.models.hmm.sentence import Sentence

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from phone_models import as_hmmlearn, random_models, speak

MODELS, GAUSSIANS, TARGET = 21, 8, 100


def main():
    rng = np.random.default_rng(0)
    prior = random_models(rng, GAUSSIANS, 39, spread=1)
    words = Lexicon().pronounce("62-31-53")
    (frames, sentence), _ = speak(rng, prior, words)
    speakers = [replace(prior, means=prior.means + rng.normal(0, 0.2, 39)) for _ in range(MODELS)]
    theirs = [as_hmmlearn(models, sentence) for models in speakers]

    print("| Case | scorenorm | hmmlearn | Times faster | Target |\n|---|---|---|---|---|")
    for case, own_variances in (("MLLR or MAP", False), ("Baum-Welch", True)):
        bank = HmmBank(prior, MODELS, own_variances=own_variances)
        for index, models in enumerate(speakers):
            bank.put(index, models)

        def align(bank=bank):
            return bank.align(frames, Sentence.of(words), range(MODELS))[0].sum(axis=1)

        def decode():
            return [hmm.decode(frames)[0] for hmm in theirs]

        np.testing.assert_allclose(align(), decode(), atol=1e-4 * len(frames))
        fast, slow = best_seconds(align, decode)
        print(
            f"| {MODELS} {case} models, {GAUSSIANS} Gaussians, {len(frames)} frames "
            f"| {fast * 1e3:.1f} ms | {slow * 1e3:.0f} ms | {slow / fast:.0f} | {TARGET} or more |"
        )


if __name__ == "__main__":
    main()

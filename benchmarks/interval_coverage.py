"""How often the 95 % interval covers the true EER, on simulated scores with speaker effects.

Both classes are normal in the population, so the true EER has a closed form.
"""

from statistics import NormalDist

import numpy as np

from scorenorm.metrics.bootstrap import TrialSpeakers
from scorenorm.metrics.summary import summarise

SEPARATION, TARGET_EFFECT, IMPOSTOR_EFFECT = 3.5, 0.9, 0.5  # in deviations of the trials' noise


def true_eer_pct(impostor_effects):
    spreads = np.hypot(1, [TARGET_EFFECT, IMPOSTOR_EFFECT * np.sqrt(impostor_effects)])
    return 100 * NormalDist().cdf(-SEPARATION / spreads.sum())


def verification(rng, speakers):
    """Each speaker has 20 target trials, and 40 against others; both sides have an effect."""
    test = np.repeat(np.arange(speakers), 60)
    target = np.arange(len(test)) % 60 < 20
    model = np.where(target, test, (test + rng.integers(1, speakers, len(test))) % speakers)
    own = rng.normal(SEPARATION, TARGET_EFFECT, speakers)
    as_impostor = rng.normal(0, IMPOSTOR_EFFECT, speakers)
    means = np.where(target, own[test], as_impostor[model] + as_impostor[test])
    return rng.normal(means), target.astype(int), model, test, true_eer_pct(2)


def open_set(rng, speakers):
    """As many unknown as enrolled speakers, with 20 tests each; 5 % are misidentified."""
    test = np.repeat(np.arange(2 * speakers), 20)
    labels = np.where(test < speakers, np.where(rng.random(len(test)) < 0.05, -1, 1), 0)
    effects = (SEPARATION, TARGET_EFFECT), (0, IMPOSTOR_EFFECT)
    means = np.concatenate([rng.normal(*effect, speakers) for effect in effects])
    winner = np.where(labels == 1, test, rng.integers(speakers, size=len(test)))
    return rng.normal(means[test]), labels, winner, test, true_eer_pct(1)


def coverage_pct(simulate, speakers, *, by_trial=False, runs=1000, replicates=1000):
    covered = []
    for seed in range(runs):
        scores, labels, model, test, truth = simulate(np.random.default_rng(seed), speakers)
        if by_trial:  # as if every trial had a speaker of its own
            model = test = np.arange(len(test))
        names = [str(speaker) for speaker in range(test.max() + 1)]
        units = TrialSpeakers(names, model, test)
        row = summarise(scores, labels, speakers=units, replicates=replicates, seed=seed)
        covered.append(row["eer_low_pct"] <= truth <= row["eer_high_pct"])
    return 100 * np.mean(covered)


if __name__ == "__main__":
    print("| Task (synthetic scores) | Speakers | By speaker, % | Target | By trial, % |")
    print("|---|---|---|---|---|")
    for simulate in verification, open_set:
        for speakers in 12, 20, 60:
            ours = coverage_pct(simulate, speakers)
            naive = coverage_pct(simulate, speakers, by_trial=True, runs=300, replicates=300)
            task = simulate.__name__.replace("_", " ")
            print(f"| {task} | {speakers} | {ours:.1f} | 90 to 99 | {naive:.1f} |", flush=True)

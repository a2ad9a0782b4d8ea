"""How often verdicts against the best of many rows are wrong, and how often they find a difference.

The scores are synthetic, with speaker effects. A row's true EER follows from its separation alone.
"""

import numpy as np

from scorenorm.evaluation.contrast import Estimate, against_picked, best_against_best, paired
from scorenorm.metrics.bootstrap import TrialSpeakers
from scorenorm.metrics.summary import Evaluator
from scorenorm.metrics.weighted import EER

TESTS, SEPARATION = 9, 3.0


def methods(rng, speakers, shortfalls, sizes, replicates):
    """For each method, the estimates of its sizes. Neighbouring sizes score alike."""
    test = np.repeat(np.arange(2 * speakers), TESTS)
    labels = (test < speakers).astype(np.int8)
    units = TrialSpeakers([f"s{i}" for i in range(2 * speakers)], test, test)
    evaluator = Evaluator(labels, units, True, 0.01, 0.01, replicates, int(rng.integers(2**31)))

    def noise():
        return 0.6 * rng.normal(size=2 * speakers)[test] + 0.8 * rng.normal(size=len(test))

    def estimate(scores):
        eer, step = evaluator.estimate(scores)[EER], 100 / len(evaluator.targets)
        return Estimate("", eer[0], eer[1:], "", step, evaluator.widening)

    shared, found = 0.8 * noise(), []
    for shortfall, count in zip(shortfalls, sizes, strict=True):
        base, own, rows = (SEPARATION - shortfall) * labels + shared, noise(), []
        for _ in range(count):
            own = 0.96 * own + 0.28 * noise()
            rows.append(estimate(base + 0.6 * own))
        found.append(rows)
    return found


def rates_pct(speakers, shortfall, *, sizes=(1, 1, 30, 30), runs=400, replicates=1000):
    """The first method falls short of the others, which are equally good, by `shortfall`."""
    outcomes = []
    for seed in range(runs):
        shortfalls = [shortfall] + [0] * (len(sizes) - 1)
        first, *others = methods(
            np.random.default_rng(seed), speakers, shortfalls, sizes, replicates
        )
        rows = [row for method in (first, *others) for row in method]
        best = min(rows, key=lambda row: row.value)
        worse = {each.first for each in against_picked(rows, best) if not each.tied}
        outcomes.append(
            {
                "first is worse": worse >= set(first),
                "first is worse, ignoring the choice": paired(first[0], best).higher,
                "any other is worse": any(worse >= set(method) for method in others),
                "claim: first differs from last": best_against_best(first, others[-1]).significant,
                "claim: last two differ": best_against_best(*others[-2:]).significant,
            }
        )
    return {name: 100 * np.mean([bool(each[name]) for each in outcomes]) for name in outcomes[0]}


if __name__ == "__main__":
    print("| Speakers a class (synthetic scores) | Shortfall | Verdict | % of runs |")
    print("|---|---|---|---|")
    for speakers, shortfall in (12, 0), (60, 0), (60, 0.7):
        for name, rate in rates_pct(speakers, shortfall).items():
            print(f"| {speakers} | {shortfall} | {name} | {rate:.1f} |", flush=True)
    print("\nTarget: at most 5 % where no method falls short, if the choice is allowed for.")

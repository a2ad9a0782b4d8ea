"""Whether `held_out_value` is the error to expect, where all methods are equally good.

Usage: held_out.py [RUNS]. The scores are synthetic, with speaker effects, and every method's
true EER is 15.87 %. The last line has scores without information, and `fused` among the methods.
"""

import sys
import tempfile
import warnings
from pathlib import Path
from statistics import NormalDist

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from scored_runs import concluded, fused, only, stored_run, verification_trials, with_method

TRUE_EER_PCT = 100 * NormalDist().cdf(-1)


def recommendation(seed, speakers, methods=6, *, informative=True):
    rng, trials = np.random.default_rng(seed), verification_trials(speakers, tests_each=5)

    def scores(scale):
        effect = rng.normal(0, 0.5, (speakers, 2))[trials.model, trials.target.astype(int)]
        return scale * (rng.normal(2.0 * informative * trials.target + effect, 0.75**0.5) + 3)

    rows = {"none": scores(1)} | {f"method{i}": scores(10**i) for i in range(1, methods)}
    with tempfile.TemporaryDirectory() as name:
        run = stored_run(Path(name), trials, rows["none"], rows)
        if not informative:
            run = with_method(run, "fused", fused(Path(name), run))
        return only(concluded(Path(name), run)["recommendation"])


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 200
    warnings.simplefilter("ignore")  # scores without information often seem flipped
    print(f"Six equal methods on synthetic scores, {runs} runs\n")
    print("| Speakers | True EER | `value` | `held_out_value` | Covered, % | `actual_fa_pct` |")
    print("|---|---|---|---|---|---|")
    for speakers, truth in (30, TRUE_EER_PCT), (60, TRUE_EER_PCT), (60, 50):
        rows = [recommendation(seed, speakers, informative=truth < 50) for seed in range(runs)]
        value, held_out, low, high, false_alarms = (
            np.array([row[name] for row in rows])
            for name in (
                "value",
                "held_out_value",
                "held_out_low",
                "held_out_high",
                "actual_fa_pct",
            )
        )
        covered = 100 * np.mean((low <= truth) & (high >= truth))
        print(
            f"| {speakers} | {truth:.2f} | {value.mean():.2f} | {held_out.mean():.2f} ± "
            f"{held_out.std() / runs**0.5:.2f} | {covered:.0f} | {false_alarms.mean():.2f} |"
        )
    print("\nTarget: `held_out_value` within 0.5 points of the truth.")

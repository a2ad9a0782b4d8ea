"""Speed of the metrics and of their intervals."""

from measure import best_seconds  # isort: skip

import numpy as np
from llreval.cllr import min_cllr
from llreval.pav_rocch import PAV, ROCCH
from scipy.special import logit

from scorenorm.metrics.bootstrap import TrialSpeakers
from scorenorm.metrics.roc import Roc
from scorenorm.metrics.summary import summarise

rng = np.random.default_rng(0)


def ours(scores, labels):
    roc = Roc(scores[np.flatnonzero(labels)], scores[np.flatnonzero(labels == 0)])
    return roc.rocch_eer(), roc.min_dcf(0.01), roc.min_cllr(), roc.eer()


def llreval(scores, labels):
    pav = PAV(scores, labels)
    hull = ROCCH(pav)
    return hull.EER(), hull.Bayes_error_rate(logit(0.01)) / 0.01, min_cllr(pav)


def against_llreval(target_share):
    labels = (rng.random(10_000_000) < target_share).astype(int)
    scores = rng.normal(3.0 * labels)
    tenth = scores[:1_000_000], labels[:1_000_000]
    np.testing.assert_allclose(ours(*tenth)[:3], llreval(*tenth), rtol=1e-5)
    large, small, theirs = best_seconds(
        lambda: ours(scores, labels),
        lambda: ours(*tenth),
        lambda: llreval(scores, labels),
        rounds=2,
    )
    name = f"EER, minDCF and minCllr, {target_share:.0%} targets"
    print(f"| {name}: llreval / ours, 10 million | {large:.2f} | {theirs / large:.1f} | ≥ 5 |")
    print(f"| {name}: 10 million / 1 million | {large:.2f} | {large / small:.1f} | about 10 |")


def one_row(separation):
    """VoxCeleb1-E's shape: 1,251 speakers, and half of the trials are targets."""
    test = rng.integers(1251, size=580_000)
    model = np.where(rng.random(len(test)) < 0.5, test, rng.integers(1251, size=len(test)))
    labels = (model == test).astype(np.int8)
    scores = rng.normal(labels * rng.normal(separation, 0.5, 1251)[test])
    speakers = TrialSpeakers([f"s{i}" for i in range(1251)], model, test)
    point, drawn = best_seconds(
        lambda: summarise(scores, labels), lambda: summarise(scores, labels, speakers=speakers)
    )
    name = f"580,000 trials at {summarise(scores, labels)['eer_pct']:.0f} % EER"
    print(
        f"| {name}: 1,000 replicates / point estimate | {drawn:.2f} | {drawn / point:.1f} | < 30 |"
    )


if __name__ == "__main__":
    print("| Measure | Our seconds | Ratio | Target |\n|---|---|---|---|")
    one_row(separation=4.5)
    one_row(separation=2.2)
    against_llreval(0.5)
    against_llreval(0.01)

"""NIST's C_primary: the mean detection cost at several priors, over partitions of equal weight."""

from collections.abc import Sequence

import numpy as np

from scorenorm.arrays import Indices, Mask, Vector
from scorenorm.metrics.roc import false_alarm_weight, normalised_cost


def primary_costs(
    llrs: Vector, target: Mask, partition: Indices, priors: Sequence[float]
) -> tuple[float, float, float]:
    """The actual cost, the minimum cost and the EER as a fraction. All arrays are (trials,).

    Each error rate is the mean over the partitions that have trials of its class. The minimum
    takes one threshold per prior for all partitions. `priors` are effective: costs are 1.
    """
    thresholds, place = np.unique(llrs, return_inverse=True)

    def share_below(chosen: Mask) -> Vector:
        """Of one class, at each threshold and then above all."""
        weights = 1 / np.bincount(partition[chosen])[partition[chosen]]
        below = np.bincount(place[chosen], weights, len(thresholds)).cumsum()
        return np.append(0, below / below[-1])

    miss, false_alarm = share_below(target), 1 - share_below(~target)
    actual, least = [], []
    for prior in priors:
        costs = normalised_cost(miss, false_alarm, prior)
        actual.append(costs[thresholds.searchsorted(np.log(false_alarm_weight(prior)))])
        least.append(costs.min())
    eer = np.interp(0, miss - false_alarm, miss)
    return float(np.mean(actual)), float(np.mean(least)), float(eer)

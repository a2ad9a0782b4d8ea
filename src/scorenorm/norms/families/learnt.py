"""The methods that are fitted on labelled trials of held-out speakers, after the others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from scorenorm.norms.families.adaptive import AsNorm1
from scorenorm.norms.method import Method
from scorenorm.norms.needs import Need

if TYPE_CHECKING:
    from scorenorm.arrays import Mask
    from scorenorm.calibration.fusion import Fusion
    from scorenorm.calibration.inputs import FusionInput
    from scorenorm.norms.evidence import Evidence
    from scorenorm.norms.stack import Part

SIZES_PER_METHOD = 4  # neighbouring sizes say nearly the same


class Learnt(Method):
    """Logistic regression over the scores of its `bases`, in each system of a run.

    A subclass may choose other inputs. An input may itself be a `PerSystem` method's score.
    """

    bases: tuple[str, ...] = ()  # the methods that must run for it
    combines = False  # it weighs all the experiment's other methods, so it is no rival to them
    weighs_quality = False
    stacked: Sequence[PerSystem] = ()  # the learnt methods that it fits first, and then weighs

    def measures_quality(self, *, asked: bool) -> bool:
        """`asked`: the experiment names quality columns, or the run fuses systems."""
        return self.weighs_quality

    def rows(
        self, offered: Sequence[FusionInput], systems: int
    ) -> dict[int | None, list[FusionInput]]:
        """Its inputs at each cohort size that all the systems offer."""
        by_size: dict[int | None, list[FusionInput]] = {}
        for each in offered:
            if each.method in self.bases:
                by_size.setdefault(each.size, []).append(each)
        measures = [each for each in offered if each.measure and self.weighs_quality]
        return {
            size: scores + [each for each in measures if each.size in (None, size)]
            for size, scores in by_size.items()
            if len(scores) == systems
        }

    def fit(self, evidence: Evidence, inputs: Sequence[FusionInput], target: Mask) -> Fusion:
        import numpy as np

        from scorenorm.calibration.fusion import Fusion
        from scorenorm.calibration.inputs import BOTH
        from scorenorm.norms.stack import Stack, scores_of

        measures = [each for each in inputs if each.measure]
        parts = {
            each.name: method.fit_alone(evidence, each.system, measures, target)
            for method in self.stacked
            for each in inputs
            if each.method == method.name
        }
        weighed = [i for i in inputs if i.method or (self.weighs_quality and i.side != BOTH)]
        names = [each.name for each in weighed]
        if names == [*parts] and len(parts) == 1:  # its scores are the row's
            return Stack(np.array(names), np.ones(1), 0.0, parts=parts)
        table = np.column_stack([*scores_of(parts, evidence, names).values()])
        scale = np.array([bool(each.measure) and self.scales(evidence) for each in weighed])
        fusion = Fusion.fit(names, table[target], table[~target], scale)
        return Stack(**vars(fusion), parts=parts) if parts else fusion

    def scales(self, evidence: Evidence) -> bool:
        """Whether the quality measures also scale the score, besides shifting it."""
        return False


class AcrossSystems(Learnt):
    """One method's row in a fusion of systems."""

    def __init__(self, name: str) -> None:
        self.name, self.bases = name, (name,)


class PerSystem(Learnt):
    """Fitted for each system alone. In a fusion of systems, its row weighs those fits' scores."""

    def __init__(self) -> None:
        self.stacked = [self]

    def rows(
        self, offered: Sequence[FusionInput], systems: int
    ) -> dict[int | None, list[FusionInput]]:
        return {None: [each for each in offered if each.method == self.name or each.measure]}

    def fit_alone(
        self, evidence: Evidence, system: str, measures: Sequence[FusionInput], target: Mask
    ) -> Part:
        raise NotImplementedError


class CondCal(PerSystem):
    name, needs = "condcal", frozenset({Need.OUTSIDE_VECTORS})

    def fit_alone(
        self, evidence: Evidence, system: str, measures: Sequence[FusionInput], target: Mask
    ) -> Part:
        from scorenorm.norms.condition_calibration import ConditionCalibration

        return ConditionCalibration.fit(evidence, system, measures, target)


class TrainedPlugin(PerSystem):
    """A user's class with `fit` and `apply`, named "module:Class"."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name

    def measures_quality(self, *, asked: bool) -> bool:
        return asked

    def fit_alone(
        self, evidence: Evidence, system: str, measures: Sequence[FusionInput], target: Mask
    ) -> Part:
        from scorenorm.norms.plugin_fit import PluginFit

        return PluginFit.fit(self.name, evidence, system, measures)


class Qmf(Learnt):
    name, needs, bases, weighs_quality = "qmf", AsNorm1.needs, (AsNorm1.name,), True


class Fused(Learnt):
    """All the experiment's other methods, each at a few sizes, and the quality measures."""

    name, combines, weighs_quality = "fused", True, True

    def __init__(self, stacked: Sequence[PerSystem] = ()) -> None:
        self.stacked = stacked

    def measures_quality(self, *, asked: bool) -> bool:
        return asked

    def scales(self, evidence: Evidence) -> bool:
        return evidence.has_quality

    def rows(
        self, offered: Sequence[FusionInput], systems: int
    ) -> dict[int | None, list[FusionInput]]:
        groups: dict[tuple[str, str, str, str], list[FusionInput]] = {}
        for each in offered:
            groups.setdefault((each.system, each.method, each.measure, each.side), []).append(each)
        # A measure at different sizes is nearly the same measure, so only the middle one is kept.
        kept = {
            each
            for group in groups.values()
            for each in (_spread(group) if group[0].method else [group[(len(group) - 1) // 2]])
        }
        inputs = [each for each in offered if each in kept]
        return {None: inputs} if any(each.method for each in inputs) else {}


def _spread(inputs: list[FusionInput]) -> list[FusionInput]:
    """At a few sizes, evenly spaced on a log scale from the smallest to the largest."""
    import numpy as np

    if len(inputs) <= SIZES_PER_METHOD:
        return inputs
    logs = np.log([float(each.size or 1) for each in inputs])
    wanted = np.linspace(logs.min(), logs.max(), SIZES_PER_METHOD)
    return [inputs[place] for place in np.abs(logs - wanted[:, None]).argmin(axis=1)]

"""The systems in a bundle: one, or the members of a fusion."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from scorenorm.calibration.fusion import Fusion
from scorenorm.errors import ScorenormError, likely_meant
from scorenorm.norms.method import Normaliser
from scorenorm.norms.needs import Need
from scorenorm.norms.stack import plugin_needs
from scorenorm.systems.scorer import Call, Scorer, SystemInput

# Where the members of a fusion take different vectors, a call has a sample for each, by its name.
BundleInput: TypeAlias = SystemInput | Mapping[str, SystemInput]


class BundledSystem(NamedTuple):
    type: str
    source: str  # equal for systems that take the same samples: "audio", or a digest of vectors
    scorer: Scorer
    normalisers: Sequence[Normaliser]
    spread: float = 1.0  # the unit of its raw scores, where a fusion chooses a winner
    # For each cohort member that is also a test of the sample, its speaker there; else blank.
    member_names: NDArray[np.str_] = np.empty(0, str)


def needs_of(
    normalisers: Sequence[Normaliser], fusion: Fusion | None, system: str
) -> frozenset[Need]:
    return plugin_needs(fusion, system).union(*(each.needs for each in normalisers))


def read_by_each(systems: Mapping[str, BundledSystem], sample: BundleInput) -> dict[str, Call]:
    """One member's sample also serves the others that have its source."""
    if not isinstance(sample, Mapping):
        if len(systems) > 1 and len({each.source for each in systems.values()}) > 1:
            raise ScorenormError(
                f"the systems {', '.join(systems)} take different samples. Give one for each, as "
                "{SYSTEM: sample}, or as --vectors SYSTEM=FILE."
            )
        return {name: each.scorer.read(sample) for name, each in systems.items()}
    if unknown := sample.keys() - systems.keys():
        hint = likely_meant(str(min(unknown)), filter(None, systems))
        raise ScorenormError(f"the bundle fuses no system {min(unknown)!r}. {hint}")
    shared = {systems[name].source: own for name, own in sample.items()}
    for name, each in systems.items():
        if each.source not in shared:
            raise ScorenormError(f"there is no sample for the system {name!r}. Give one for each.")
    return {
        name: each.scorer.read(sample.get(name, shared[each.source]))
        for name, each in systems.items()
    }

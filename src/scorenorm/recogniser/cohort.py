"""A bundle with fewer or more cohort members."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from scorenorm.arrays import Indices, Mask
from scorenorm.calibration.inputs import FusionInput
from scorenorm.errors import ScorenormError
from scorenorm.recogniser.bundle import Bundle, Test


def members_named(bundle: Bundle, speakers: Collection[str]) -> dict[str, Mask]:
    """Each system's members that are these speakers of the sample."""
    return {
        name: np.isin(each.member_names, list(speakers)) for name, each in bundle.systems.items()
    }


def without_members(bundle: Bundle, gone: Mapping[str, Mask]) -> Bundle:
    """Where fewer than K would be left, some of the others count twice."""
    if not any(each.any() for each in gone.values()):
        return bundle
    systems = dict(bundle.systems)
    inputs = [*map(FusionInput.named, bundle.fusion.inputs.tolist())] if bundle.fusion else []
    for name, system in bundle.systems.items():
        if not gone[name].any():
            continue
        if gone[name].all():
            raise ScorenormError("that would leave the cohort empty. Bundle a larger cohort.")
        sizes = [each.size or each.min_size for each in system.normalisers if each.members]
        sizes += [each.size or 0 for each in inputs if each.system == name and each.measure]
        kept = np.flatnonzero(~gone[name])
        kept = np.resize(kept, max([len(kept), *sizes]))
        if bundle.plugins:  # which may hold an array by member, so each keeps its place
            kept = np.where(gone[name], np.resize(kept, len(gone[name])), range(len(gone[name])))
        stored = system.scorer.keeps_frames
        systems[name] = system._replace(
            scorer=system.scorer.keeping_members(kept),
            normalisers=[
                each.keeping(kept, stored=stored) if each.members else each
                for each in system.normalisers
            ],
            member_names=system.member_names[kept],
        )
    return replace(bundle, systems=systems)


def with_members(
    bundle: Bundle, tests: Sequence[Test], names: Sequence[str], voices: Indices
) -> Bundle:
    """Each test joins the cohort of every system that can take it. `voices` number their people."""
    if bundle.plugins:  # what one has learnt may depend on the members
        return bundle
    systems = dict(bundle.systems)
    for name, system in bundle.systems.items():
        calls = [test.calls[name] for test in tests]
        if (scorer := system.scorer.with_members(calls, voices)) is system.scorer:
            continue
        raw = scorer.score(calls[:1], None)
        systems[name] = system._replace(
            scorer=scorer,
            normalisers=[e.fit(raw, e.size) if e.members else e for e in system.normalisers],
            member_names=np.append(system.member_names, names),
        )
    return replace(bundle, systems=systems)

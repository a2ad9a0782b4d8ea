"""The methods of each task. The planner reads this, so it imports no numerical library."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from scorenorm.norms.families import adaptive, learnt, near, plain, prompted, watchlist, whole
from scorenorm.norms.families.plugin import Plugin, is_plugin, is_trained
from scorenorm.norms.method import Normaliser

if TYPE_CHECKING:
    from scorenorm.store.artifact import Artifact

_IN_BOTH = [
    plain.Unnormalised(),
    plain.WorldNorm(),
    whole.ZNorm(),
    whole.HNorm(),
    whole.SNorm(),
    whole.ZtNorm(),
    whole.TzNorm(),
    adaptive.AsNorm1(),
    adaptive.AsNorm2(),
    near.AtNorm(),
    near.AdNorm(),
]
_BY_TASK: dict[str, list[Normaliser]] = {
    "open_set": [
        *_IN_BOTH,
        watchlist.WatchlistTNorm(),
        watchlist.WatchlistCn(),
        watchlist.WatchlistUcn(),
    ],
    "verification": [
        *_IN_BOTH,
        whole.TNorm(),
        adaptive.CohortNorm(),
        adaptive.UnconstrainedCohortNorm(),
    ],
    "prompted": [
        prompted.ByUtterance(),
        prompted.ByAllFrames(),
        prompted.ByPhone(),
        prompted.ByState(),
        prompted.UtteranceTNorm(),
        prompted.PhoneTNorm(),
        prompted.StateTNorm(),
    ],
}
_BY_TASK["search"] = _BY_TASK["open_set"]
METHODS = {task: {each.name: each for each in methods} for task, methods in _BY_TASK.items()}
LEARNT = {each.name: each for each in (learnt.Qmf(), learnt.CondCal(), learnt.Fused())}
COMBINING = {name for name, method in LEARNT.items() if method.combines}
UNNORMALISED = {"none", "none_all_frames", "none_phone", "none_state"}


def find_method(task: str, name: str) -> Normaliser:
    """Unfitted: one of `METHODS`, or a plug-in."""
    return Plugin.named(name) if is_plugin(name) else METHODS[task][name]


def find_learnt(name: str, others: Iterable[str] = ()) -> learnt.Learnt:
    """One of `LEARNT`, a plug-in class, or else that method's row in a fusion of systems.

    `others` are the experiment's methods, of which `fused` stacks those that are learnt per system.
    """
    if name in COMBINING:
        found = map(find_learnt, others)
        return learnt.Fused([each for each in found if isinstance(each, learnt.PerSystem)])
    if is_trained(name):
        return learnt.TrainedPlugin(name)
    return LEARNT.get(name) or learnt.AcrossSystems(name)


def without_labels(names: Iterable[str]) -> list[str]:
    """The normalisers behind these methods: a learnt one gives way to those that it builds on."""
    return list(dict.fromkeys(base for name in names for base in find_learnt(name).bases))


def load_normaliser(artifact: Artifact, folder: str, task: str) -> Normaliser:
    return METHODS[task][artifact.array(f"{folder}/method").item()].load(artifact, folder)

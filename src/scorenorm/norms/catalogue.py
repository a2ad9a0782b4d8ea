"""The methods of each task. The planner reads this, so it imports no numerical library."""

from dataclasses import dataclass
from typing import Literal

from scorenorm.norms.needs import Need

Pool = Literal["watchlist", "cohort"]
# These are learnt from labelled trials, after the other methods. `qmf` builds on `asnorm1`.
FITTED = QMF, FUSED = "qmf", "fused"


@dataclass(frozen=True)
class Method:
    name: str
    needs: frozenset[Need]
    # Its name in `norms.sweeps`, or a plug-in's "module:function". None in the prompted task,
    # where `norms.phonetic` computes all.
    function: str | None
    sized: bool = False
    min_size: int = 1  # 2 where it takes a deviation
    pool: Pool | None = None  # what K counts; None if there is no K
    crossed: bool = False  # its work grows as trials times K, not as vectors times members

    @property
    def takes_deviation(self) -> bool:
        return self.min_size > 1

    @property
    def uses_cohort(self) -> bool:
        """The set-aside one, as against the enrolled models."""
        return bool(self.needs & {Need.MODEL_COHORT, Need.TEST_COHORT})

    @property
    def shares(self) -> bool:
        """Whether it is one of those that can run together, on one ranking of the cohort."""
        return self.function == "adaptive"


def _standardising(name: str, *needs: Need, function: str | None = None) -> Method:
    return Method(name, frozenset(needs), function or name, min_size=2)


def _by_name(*methods: Method) -> dict[str, Method]:
    return {method.name: method for method in methods}


_E, _X, _C = Need.MODEL_COHORT, Need.TEST_COHORT, Need.COHORT_COHORT
_RIVALS, _STATES = frozenset({Need.WATCHLIST}), frozenset({Need.STATES})

_IN_BOTH = (
    Method("none", frozenset(), "none"),
    Method("wmn", frozenset({Need.WORLD}), "wmn"),
    _standardising("znorm", _E),
    _standardising("hnorm", _E, Need.CONDITIONS),
    _standardising("snorm", _E, _X),
    _standardising("ztnorm", _E, _X, _C),
    _standardising("tznorm", _E, _X, _C),
    Method("asnorm1", frozenset({_E, _X}), "adaptive", True, 2, "cohort"),
    Method("asnorm2", frozenset({_E, _X}), "adaptive", True, 2, "cohort", crossed=True),
    Method("atnorm", frozenset({_E, _X, _C}), "atnorm", True, 2, "cohort", crossed=True),
    Method("adnorm", frozenset({_E, _X, Need.VECTORS}), "adnorm", True, 1, "cohort", crossed=True),
)

METHODS: dict[str, dict[str, Method]] = {
    "open_set": _by_name(
        *_IN_BOTH,
        _standardising("tnorm", Need.WATCHLIST, function="watchlist_tnorm"),
        Method("cn", _RIVALS | {Need.CLOSENESS}, "watchlist_cn", True, 1, "watchlist"),
        Method("ucn", _RIVALS, "watchlist_ucn", True, 1, "watchlist"),
    ),
    "verification": _by_name(
        *_IN_BOTH,
        _standardising("tnorm", _X),
        Method("cn", frozenset({_E, _X}), "adaptive", True, 1, "cohort", crossed=True),
        Method("ucn", frozenset({_X}), "adaptive", True, 1, "cohort"),
    ),
    "prompted": _by_name(
        *(
            Method(name, _STATES, None)
            for name in ("none", "none_all_frames", "none_phone", "none_state")
        ),
        *(
            Method(name, _STATES | {_X}, None, True, 2, "cohort")
            for name in ("tnorm", "tnorm_phone", "tnorm_state")
        ),
    ),
}

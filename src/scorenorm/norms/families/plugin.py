"""A user's own method, named "module:function", or "module:Class" if it is trained."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self

from scorenorm.errors import ScorenormError
from scorenorm.norms.method import Normaliser
from scorenorm.store.user_code import blaming, imported

if TYPE_CHECKING:
    from scorenorm.arrays import Vector
    from scorenorm.scores import RawScores


def is_plugin(name: str) -> bool:
    return ":" in name


def is_trained(name: str) -> bool:
    """Whether it is a plug-in class. Imports it, and says if it lacks what such a class needs."""
    if not is_plugin(name):
        return False
    with imported(name) as kind:
        if not inspect.isclass(kind):
            return False
        try:
            inspect.signature(kind).bind()
            for method in "fit", "apply":
                inspect.signature(getattr(kind, method)).bind("self", "raw")
        except (AttributeError, TypeError, ValueError):
            raise ScorenormError(
                f"method `{name}` is a class, so it needs `fit(self, raw)` and `apply(self, raw)`, "
                "and its `__init__` may require no argument."
            ) from None
    return True


@dataclass(frozen=True, eq=False, kw_only=True)
class Plugin(Normaliser):
    name: str
    sized: bool
    min_size: int
    pool: Literal["cohort", "watchlist"] | None

    @classmethod
    def named(cls, name: str) -> Self:
        """Import it, or say why it cannot run."""
        if is_trained(name):
            raise ScorenormError(
                f"method `{name}` learns from labelled trials of held-out speakers. List it among "
                "an experiment's `methods`, and score new calls with its bundle."
            )
        with imported(name) as function:
            min_size, pool = getattr(function, "min_size", 1), getattr(function, "pool", "cohort")
            try:
                signature = inspect.signature(function)
                sized = "size" in signature.parameters
                signature.bind("raw", **({"size": 1} if sized else {}))
            except (TypeError, ValueError):
                raise ScorenormError(
                    f"method `{name}` must be a function of `(raw)`, or of `(raw, size)` if it has "
                    "a cohort size."
                ) from None
        if not isinstance(min_size, int) or min_size < 1 or pool not in ("cohort", "watchlist"):
            raise ScorenormError(
                f"method `{name}`: its `min_size` must be a whole number from 1, and its `pool` "
                f"'cohort' or 'watchlist'. They are {min_size!r} and {pool!r}."
            )
        if not sized:
            return cls(name=name, sized=False, min_size=1, pool=None)
        return cls(name=name, sized=True, min_size=min_size, pool=pool)  # type: ignore[arg-type]

    def sweep(self, raw: RawScores, fits: Sequence[Self]) -> Iterator[Vector]:
        from scorenorm.norms.plugin_input import blinded, returned_scores

        given, places = blinded(raw)
        with imported(self.name) as function:
            for fit in fits:
                with blaming(self.name):
                    returned = function(given, size=fit.size) if self.sized else function(given)
                yield returned_scores(self.name, returned, places)

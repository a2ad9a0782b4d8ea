"""A user's own method, named "module:function". The planner reads this, so it imports no numpy."""

import inspect
from collections.abc import Callable
from typing import Any

from scorenorm.errors import ScorenormError
from scorenorm.norms.catalogue import Method
from scorenorm.store.user_code import imported


def is_plugin(name: str) -> bool:
    return ":" in name


def check_plugin(name: str) -> Method:
    """Import a plug-in and describe it, or say why it cannot run."""
    with imported(name) as function:
        return describe(name, function)


def describe(name: str, function: Callable[..., Any]) -> Method:
    try:
        signature = inspect.signature(function)
        sized = "size" in signature.parameters
        signature.bind("raw", **({"size": 1} if sized else {}))
    except (TypeError, ValueError):
        raise ScorenormError(
            f"method `{name}` must be a function of `(raw)`, or of `(raw, size)` if it has a "
            "cohort size."
        ) from None
    min_size, pool = getattr(function, "min_size", 1), getattr(function, "pool", "cohort")
    if not isinstance(min_size, int) or min_size < 1 or pool not in ("cohort", "watchlist"):
        raise ScorenormError(
            f"method `{name}`: its `min_size` must be a whole number from 1, and its `pool` "
            f"'cohort' or 'watchlist'. They are {min_size!r} and {pool!r}."
        )
    return Method(name, frozenset(), name, sized, min_size, pool if sized else None)  # type: ignore[arg-type]

"""Which cohort sizes a method runs at."""

from collections.abc import Sequence

from scorenorm.errors import ScorenormError, warn
from scorenorm.norms.catalogue import Method

LOG_STEPS = (1, 1.5, 2, 3, 5, 7)  # in each decade
MAX_SIZES = 10_000
MAX_SCORES = 1_000_000_000  # of one method over all its sizes


def require_size(size: int, *, least: int, available: int) -> None:
    if size > available:
        raise ScorenormError(
            f"A cohort size of {size:,} was asked for, but the cohort has {available:,} members. "
            "Lower the size, or use a larger cohort."
        )
    if size < least:
        raise ScorenormError(f"This method needs a cohort size of at least {least}, not {size}.")


def resolve_sizes(
    method: Method, wanted: Sequence[int] | str, *, available: int, decisions: int
) -> list[int]:
    """The rising sizes that a list, "log" or "all" stands for, among `available` members."""
    pool = "other enrolled models" if method.pool == "watchlist" else "cohort members"
    if available < method.min_size:
        raise ScorenormError(
            f"`{method.name}` needs at least {method.min_size} {pool}, but has {available}."
        )
    if wanted == "all":
        sizes = list(range(method.min_size, available + 1))
    elif wanted == "log":
        sizes = [size for size in _log_grid(available, method) if size >= method.min_size]
    else:
        sizes = _usable(method, sorted(set(map(int, wanted))))
    if sizes[-1] > available:
        raise ScorenormError(
            f"`{method.name}` was asked for a cohort size of {sizes[-1]:,}, but there are only "
            f"{available:,} {pool}. Lower the size to {available:,} or less."
        )
    if len(sizes) > MAX_SIZES or len(sizes) * decisions > MAX_SCORES:
        raise ScorenormError(
            f"`{method.name}` at {len(sizes):,} cohort sizes of {decisions:,} scores each would "
            f"store {8e-9 * len(sizes) * decisions:,.1f} GB. The limits are {MAX_SIZES:,} sizes "
            f"and {8e-9 * MAX_SCORES:.0f} GB. Set `cohort_sizes` to `log` or to a shorter list."
        )
    return sizes


def _log_grid(available: int, method: Method) -> list[int]:
    decades = range(len(str(available)))
    grid = {int(step * 10**decade) for decade in decades for step in LOG_STEPS} | {available}
    if method.pool == "watchlist":
        grid.add(round(2 * (available + 1) / 3))  # the "large K" at which `cn` and `ucn` converge
    return sorted(size for size in grid if size <= available)


def _usable(method: Method, sizes: list[int]) -> list[int]:
    usable = [size for size in sizes if size >= method.min_size]
    needs = f"`{method.name}` needs a cohort size of at least {method.min_size}"
    if not usable:
        raise ScorenormError(f"{needs}. Give it a larger one.")
    if skipped := sizes[: -len(usable)]:
        warn(f"{needs}, so it skips {', '.join(map(str, skipped))}.")
    return usable

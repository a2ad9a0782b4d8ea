"""Which cohort sizes a method runs at."""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from scorenorm.arrays import Indices
from scorenorm.errors import ScorenormError, warn
from scorenorm.norms.blocks import recomputed_scores
from scorenorm.norms.method import Method, Normaliser
from scorenorm.scores import RawScores

Sizes = Sequence[int] | str  # a list, "log" or "all"

LOG_STEPS = (1, 1.5, 2, 3, 5, 7)  # in each decade
FEW_MEMBERS = 5
MAX_SIZES = 10_000
MAX_SCORES = 1_000_000_000  # of one method over all its sizes
MAX_LOOKUPS = 200_000_000_000  # about an hour's work
# A few minutes' work each. The log grid is a default, so it gets tighter limits than listed sizes.
LOG_LOOKUPS = 10_000_000_000
LOG_RECOMPUTED = 30_000_000_000


class UnreachableSizeError(ScorenormError):
    """A method has too few members for every size that was asked for."""

    def __init__(self, message: str, available: int = 0) -> None:
        super().__init__(message)
        self.available = available


def warn_if_few(members: int) -> None:
    if members < FEW_MEMBERS:
        warn(
            f"The cohort has only {members} member{'s' * (members != 1)}, so the figures of the "
            "methods that use it are mostly chance. Give it dozens, or better hundreds."
        )


def require_pairable(speakers: Indices) -> None:
    """`speakers` labels the members of a cohort that is to be scored against itself."""
    members = len(speakers)
    if (others := members - np.unique(speakers, return_counts=True)[1].max()) < 2:
        raise ScorenormError(
            "ZT- and TZ-norm standardise each cohort member on at least 2 members of other "
            f"speakers, but one has only {others}. Use a cohort of 3 or more speakers."
        )
    if members**2 > MAX_LOOKUPS:
        raise ScorenormError(
            f"`ztnorm` and `tznorm` score the cohort against itself, and {members:,} members "
            f"would take hours. Keep to {int(MAX_LOOKUPS**0.5):,}: average the cohort by "
            "speaker, or sample it."
        )


def sizes_for(raw: RawScores, method: Normaliser, wanted: Sizes) -> list[int]:
    available, decisions = method.available(raw), len(raw.decisions.score)
    rows = 1 + int(max(raw.decisions.model.max(), raw.decisions.test.max()))
    return resolve_sizes(method, wanted, available=available, decisions=decisions, rows=rows)


def resolve_sizes(
    method: Method, wanted: Sizes, *, available: int, decisions: int, rows: int = 1
) -> list[int]:
    """The rising sizes that a list, "log" or "all" stands for, among `available` members.

    `rows` counts the models or the tests, whichever are more.
    """
    pool = "other enrolled models" if method.pool == "watchlist" else "cohort members"
    if available < method.min_size:
        raise UnreachableSizeError(
            f"`{method.name}` needs at least {method.min_size} {pool}, but has {available}.",
            available,
        )
    if wanted == "all":
        sizes = list(range(method.min_size, available + 1))
    elif wanted == "log":
        sizes = _affordable(method, _log_grid(available, method), decisions, rows)
    else:
        sizes = _usable(method, sorted(set(map(int, wanted))))
    if beyond := [f"{size:,}" for size in sizes if size > available]:
        problem = (
            f"`{method.name}` was asked for a cohort size of {', '.join(beyond)}, but there are "
            f"only {available:,} {pool}"
        )
        if not (sizes := sizes[: -len(beyond)]):
            raise UnreachableSizeError(
                f"{problem}. Lower the size to {available:,} or less.", available
            )
        warn(f"{problem}, so it skips {'that size' if len(beyond) == 1 else 'those sizes'}.")
    if len(sizes) > MAX_SIZES or len(sizes) * decisions > MAX_SCORES:
        raise ScorenormError(
            f"`{method.name}` at {len(sizes):,} cohort sizes of {decisions:,} scores each would "
            f"store {8e-9 * len(sizes) * decisions:,.1f} GB. The limits are {MAX_SIZES:,} sizes "
            f"and {8e-9 * MAX_SCORES:.0f} GB. Set `cohort_sizes` to `log` or to a shorter list."
        )
    if method.crossed and decisions * sizes[-1] > MAX_LOOKUPS:
        raise ScorenormError(
            f"`{method.name}` looks up K cohort members for each trial, and {decisions:,} trials "
            f"at K = {sizes[-1]:,} would take hours. Keep K to {MAX_LOOKUPS // decisions:,} or "
            "less, or use `asnorm1` or `ucn`, which work once per vector."
        )
    return sizes


def _log_grid(available: int, method: Method) -> list[int]:
    decades = range(len(str(available)))
    grid = {int(step * 10**decade) for decade in decades for step in LOG_STEPS} | {available}
    if method.pool == "watchlist":
        grid.add(round(2 * (available + 1) / 3))  # the "large K" at which `cn` and `ucn` converge
    return sorted(size for size in grid if method.min_size <= size <= available)


def _affordable(method: Method, grid: list[int], decisions: int, rows: int) -> list[int]:
    """The start of a log grid that can be stored, and computed in minutes."""

    def is_quick(size: int) -> bool:
        again = recomputed_scores(decisions=decisions, rows=rows, members=grid[-1], size=size)
        return decisions * size <= LOG_LOOKUPS and again <= LOG_RECOMPUTED

    quick = list(takewhile(is_quick, grid)) if method.crossed else grid
    sizes = quick[: MAX_SCORES // decisions] or grid[:1]
    if sizes != grid:
        warn(
            f"`{method.name}` stops at a cohort size of {sizes[-1]:,}, not {grid[-1]:,}: with "
            f"{decisions:,} trials, more of the `log` grid would take too much time or space. "
            "To try larger sizes, list them in `cohort_sizes`."
        )
    return sizes


def _usable(method: Method, sizes: list[int]) -> list[int]:
    usable = [size for size in sizes if size >= method.min_size]
    needs = f"`{method.name}` needs a cohort size of at least {method.min_size}"
    if not usable:
        raise ScorenormError(f"{needs}. Give it a larger one.")
    if skipped := sizes[: -len(usable)]:
        warn(f"{needs}, so it skips {', '.join(map(str, skipped))}.")
    return usable

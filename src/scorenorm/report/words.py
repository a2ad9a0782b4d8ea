"""Numbers and names as a reader sees them."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

BLANK = "–"
SYNTHETIC = "Synthetic speech: these results say nothing about real voices."
ATNORM_DISTANCE = "AT-norm finds its cohort by Euclidean distance, where its paper uses city-block."
ADAPTATIONS = {"mllr": "MLLR", "baum_welch": "Baum-Welch", "map": "MAP", "mllr_map": "MLLR + MAP"}
METHODS = {
    "none": "Raw scores",
    "none_all_frames": "Raw scores of all frames",
    "none_phone": "Raw scores by phone",
    "none_state": "Raw scores by state",
    "wmn": "World-model norm",
    "cn": "Cohort norm",
    "ucn": "Unconstrained cohort norm",
    "znorm": "Z-norm",
    "hnorm": "H-norm",
    "tnorm": "T-norm",
    "tnorm_phone": "Phone T-norm",
    "tnorm_state": "State T-norm",
    "snorm": "S-norm",
    "ztnorm": "ZT-norm",
    "tznorm": "TZ-norm",
    "asnorm1": "AS-norm 1",
    "asnorm2": "AS-norm 2",
    "atnorm": "Euclidean AT-norm",
    "adnorm": "AD-norm",
    "qmf": "QMF",
    "condcal": "Condition-aware calibration",
    "fused": "Fusion",
}


def number(value: float | None, column: str = "eer_pct") -> str:
    """A value of `column`: two decimals for a percentage, else three."""
    if pd.isna(value):
        return BLANK
    return f"{value:z.{2 if column.endswith('_pct') else 3}f}"


def with_unit(value: float | None, column: str) -> str:
    return number(value, column) + (" %" if column.endswith("_pct") and pd.notna(value) else "")


def heading(name: str, column: str) -> str:
    """The name of a column or an axis, with its unit."""
    return f"{name}, %" if column.endswith("_pct") else name


def span(low: float | None, high: float | None, column: str = "eer_pct") -> str:
    if pd.isna(low) or pd.isna(high):
        return BLANK
    return f"{number(low, column)} to {number(high, column)}"


def method_at(
    method: str, size: int | None = None, *, key: bool = False, fusion: bool = False
) -> str:
    """The name that people say, and with `key` the config's beside it. A plug-in has only that.

    In a `fusion` of systems even `none` is fitted, so its scores are not raw.
    """
    name = "No normalisation" if fusion and method == "none" else METHODS.get(method, method)
    name += f" ({method})" if key and method in METHODS else ""
    return name if pd.isna(size) else f"{name}, K = {size}"


def system_name(record: Mapping[str, Any]) -> str:
    return f"{record['system']} ({record['variant']})" if record["variant"] else record["system"]


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

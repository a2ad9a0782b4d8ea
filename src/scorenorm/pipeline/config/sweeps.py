"""Sweeps: a system or protocol setting given as a list runs once per value."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

MAX_VARIANTS = 1000

Choices = dict[str, str]


def expand(settings: Mapping[str, Any]) -> list[tuple[Choices, dict[str, Any]]]:
    """Each combination of values, with the swept settings that name its variant."""
    options = [list(_options(key, settings[key])) for key in sorted(settings)]
    if (count := math.prod(map(len, options))) > MAX_VARIANTS:
        raise ValueError(
            f"its lists multiply to {count:,} variants; the limit is {MAX_VARIANTS:,}. "
            "Shorten them."
        )
    return [
        (
            {name: text for choices, _ in combination for name, text in choices.items()},
            dict(zip(sorted(settings), (value for _, value in combination), strict=True)),
        )
        for combination in product(*options)
    ]


def variant_name(*choices: Choices) -> str:
    return " ".join(f"{name}={text}" for part in choices for name, text in sorted(part.items()))


def _options(key: str, value: Any) -> Iterator[tuple[Choices, Any]]:
    if isinstance(value, dict):
        for choices, nested in expand(value):
            yield {f"{key}.{name}": text for name, text in choices.items()}, nested
    elif isinstance(value, list):
        if not value:
            raise ValueError(f"`{key}` is an empty list. Give it a value, or remove it.")
        for text, item in {_spelled(item): item for item in value}.items():
            yield {key: text}, item
    else:
        yield {}, value


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        return ",".join(f"{key}:{_spelled(value[key])}" for key in sorted(value))
    if isinstance(value, list):
        return "|".join(map(_spelled, value))
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "null"}[value]
    return str(value)

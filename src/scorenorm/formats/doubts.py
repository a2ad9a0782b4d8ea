"""Checks a reading of a list's columns against what its other columns and headings say."""

import re

from scorenorm.errors import ScorenormError, warn
from scorenorm.formats.cells import LABEL_TYPES, column_type, counts_rows, label_of
from scorenorm.formats.header import claim_to_truth

_NEGATED = re.compile(
    r"non.?target|impost|diff|mismatch|spoof|attack|fake|not.?same", re.IGNORECASE
)
_SCORES = re.compile(r"score|llr|plda|cos|[sztc]norm", re.IGNORECASE)


def with_rival_labels(
    roles: dict[str, int], header: list[str], types: list[str], values: list[list[str]]
) -> list[dict[str, int]]:
    """The readings by other labels, whose heading claims the truth at least as firmly."""
    chosen = roles["label"]
    return [
        roles | {"label": column}
        for column, heading in enumerate(header)
        if types[column] in LABEL_TYPES
        and column not in roles.values()
        and claim_to_truth(heading) >= claim_to_truth(header[chosen])
        and list(map(label_of, values[column])) != list(map(label_of, values[chosen]))
    ]


def warn_of_other_scores(
    roles: dict[str, int], header: list[str], types: list[str], name: str, option: str
) -> None:
    for column, heading in enumerate(header):
        if types[column] == "real" and column not in roles.values() and _SCORES.search(heading):
            warn(
                f"{name}: the scores are read from the column {header[roles['score']]!r}, not from "
                f"{heading!r}. To choose, name the roles with the `{option}` option."
            )
            break


def require_order(numberings: list[list[str]], name: str, option: str) -> None:
    """Bare scores are joined by the order of their lines, which row numbers must not contradict."""
    if not all(map(counts_rows, numberings)):
        raise ScorenormError(
            f"{name}: the scores have no ids, and their numbers do not count up one by one. Sort "
            f"them into the key's order or, if they are in it, set `{option}` to skip,score."
        )


def refuse_negated(heading: str, cells: list[str], name: str, option: str) -> None:
    """Under a heading such as `impostor`, 1 and `true` mean the opposite of what they do here."""
    if _NEGATED.search(heading) and column_type(cells) != "label":
        raise ScorenormError(
            f"{name}: 1 or true means a target, but the column is headed {heading!r}. Write target "
            f"and nontarget in it, or name its role with the `{option}` option."
        )

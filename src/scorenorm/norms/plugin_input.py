"""What a plug-in receives: the raw scores, and what lies behind them."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from scorenorm.arrays import Matrix
from scorenorm.backends.base import Backend
from scorenorm.backends.embedded import Embedded
from scorenorm.protocols.trials import Side
from scorenorm.scores import RawScores

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class SpeakerVectors:
    """As the back end transformed them, in the order of the models, tests and members."""

    models: Matrix
    tests: Matrix
    members: Matrix | None


@dataclass(frozen=True, kw_only=True)
class PluginInput(RawScores):
    """docs/plugins.md describes the properties. Each is made only if it is read."""

    sides: tuple[Side, Side]  # the models and the tests
    embedded: Embedded | None

    @property
    def backend(self) -> Backend | None:
        return self.embedded.backend if self.embedded else None

    @cached_property
    def vectors(self) -> SpeakerVectors | None:
        if (embedded := self.embedded) is None:
            return None
        models, tests = embedded.vectors[embedded.model_rows], embedded.vectors[embedded.test_rows]
        for values in (models, tests, embedded.members):
            if values is not None:
                values.flags.writeable = False
        return SpeakerVectors(models, tests, embedded.members)

    @property
    def model_table(self) -> "DataFrame":
        return _table(self.sides[0])

    @property
    def test_table(self) -> "DataFrame":
        return _table(self.sides[1])


def _table(side: Side) -> "DataFrame":
    from pandas import DataFrame, to_numeric

    blank = [""] * len(side)
    table = DataFrame(
        {
            "id": side.ids,
            "speaker": side.speakers or blank,
            "gender": side.genders or blank,
            "condition": side.conditions or blank,
            "duration": [seconds or float("nan") for seconds in side.seconds or [0] * len(side)],
        }
    )
    for heading, cells in side.columns.items():
        if heading not in table:
            table[heading] = cells
            with suppress(ValueError):
                table[heading] = to_numeric(table[heading])
    return table

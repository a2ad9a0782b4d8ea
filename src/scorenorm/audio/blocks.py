"""What the decoders give."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorenorm.errors import ScorenormError

Samples = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Block:
    samples: Samples  # (frames, channels)
    rate: int


class Span(NamedTuple):
    start: float  # seconds
    end: float


def require_length(frames: int, promised: int, rate: int) -> None:
    if frames < promised:
        raise ScorenormError(
            f"truncated: it holds {frames / rate:.3f} s of the {promised / rate:.3f} s that its "
            "header promises. Copy it again."
        )

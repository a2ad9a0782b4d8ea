"""The samples of pieces of one file, which is decoded once and never held whole."""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from scorenorm.corpora.manifest import grouped, require_as_surveyed
from scorenorm.features.degrade import degrade_utterance
from scorenorm.formats.audio import BLOCK_FRAMES, Samples, decode_blocks, excerpt
from scorenorm.protocols.segments import Piece


def read_pieces(wanted: Sequence[tuple[Piece, int]]) -> Iterator[tuple[int, Samples]]:
    """For each piece and sample rate: its index, and its mono samples. Earlier pieces come first.

    A degraded utterance is read whole, since its noise level depends on all of it.
    """

    def span(index: int) -> tuple[Piece, int]:
        piece, rate = wanted[index]
        row = piece.utterance
        return Piece(row, row.start, row.end) if row.degradation else piece, rate

    users = grouped(range(len(wanted)), span)
    spans = sorted(users, key=lambda each: (each[0].start, each[0].end))
    decoded = _decode_spans([whole for whole, _ in spans])
    for (whole, rate), (audio, native_rate) in zip(spans, decoded, strict=True):
        row = whole.utterance
        samples = excerpt(audio, native_rate, rate=rate, channel=row.channel)
        samples = degrade_utterance(samples, rate, row)
        for index in users[whole, rate]:
            piece = wanted[index][0]
            first, stop = (round((time - whole.start) * rate) for time in (piece.start, piece.end))
            yield index, (samples if piece == whole else samples[first:stop]).copy()
    require_as_surveyed(row)


def _decode_spans(spans: list[Piece]) -> Iterator[tuple[Samples, int]]:
    """Each span as (frames, channels), and the file's rate. `spans` are sorted by their starts."""
    blocks = decode_blocks(spans[0].utterance.path, BLOCK_FRAMES)
    block, rate = next(blocks)
    held = deque([(0, block)])  # each block with its first frame
    decoded = len(block)
    for span in spans:
        first, stop = round(span.start * rate), round(span.end * rate)
        while True:
            while len(held) > 1 and held[1][0] <= first:
                held.popleft()
            if decoded >= stop or (following := next(blocks, None)) is None:
                break
            held.append((decoded, following[0]))
            decoded += len(following[0])
        parts = [block[max(first - at, 0) : max(stop - at, 0)] for at, block in held]
        audio = np.concatenate(parts)
        # A span may be shorter than a sample.
        yield audio if len(audio) else np.zeros((1, block.shape[1]), np.float32), rate
    deque(blocks, maxlen=0)  # a truncated file shows only at its end

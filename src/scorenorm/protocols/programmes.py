"""The recordings that a search is measured on: a corpus's own, or ones assembled from its tests."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np

from scorenorm.audio.blocks import Samples
from scorenorm.corpora.manifest import Utterance, grouped
from scorenorm.protocols.segments import Piece, Segment
from scorenorm.protocols.speech import TOLERANCE, first_seconds, seconds_of, sessions_of
from scorenorm.seeds import derive_seed

ENROLLED, STRANGERS = 2, 3  # in an assembled programme
# In seconds.
TURN = 2.0, 12.0
PROGRAMME = 100.0
PAUSE = 0.25


def assembled(
    enrolments: Sequence[Segment], tests: Sequence[Segment], count: int, *seed: object
) -> list[list[list[Piece]]]:
    """Each programme's turns. All speakers appear about equally often, each from one session.

    No speech is used twice within a programme, so short sessions make it shorter.
    """
    draw = random.Random(derive_seed(*seed, "programmes"))
    enrolled = {each.speaker for each in enrolments}
    speech = grouped((piece for test in tests for piece in test.pieces), _speaker)
    sessions = {name: cycle(sessions_of(own)) for name, own in speech.items()}
    known, unknown = ([n for n in sorted(speech) if (n in enrolled) == k] for k in (True, False))
    casts = _casts(known, ENROLLED, draw), _casts(unknown, STRANGERS, draw)
    return [
        _turns({name: next(sessions[name]) for cast in casts for name in next(cast)}, draw)
        for _ in range(count)
    ]


def _casts(names: list[str], size: int, draw: random.Random) -> Iterator[list[str]]:
    size = min(size, len(names))
    while True:
        order = draw.sample(names, len(names))
        yield from ((2 * order)[first : first + size] for first in range(0, len(order), size))


def _turns(speech: dict[str, list[Piece]], draw: random.Random) -> list[list[Piece]]:
    """Everyone speaks once, and then anyone but the last speaker."""
    left = {name: draw.sample(own, len(own)) for name, own in speech.items()}
    waiting, turns = draw.sample(list(left), len(left)), list[list[Piece]]()
    while waiting or sum(map(seconds_of, turns)) < PROGRAMME:
        last = turns[-1][0].utterance.speaker if turns else None
        able = [name for name, own in left.items() if name != last and seconds_of(own) >= TURN[0]]
        if not (waiting or able):
            break
        name = waiting.pop() if waiting else draw.choice(able)
        turns.append(turn := first_seconds(left[name], round(draw.uniform(*TURN), 2)))
        cut, rest = left[name][len(turn) - 1], left[name][len(turn) :]
        left[name] = [cut.part(turn[-1].end, cut.end)] * (cut.end - turn[-1].end > TOLERANCE) + rest
    return turns


def joined(
    turns: Sequence[Sequence[Piece]], samples: Sequence[Samples], rate: int
) -> tuple[Samples, dict[str, list[tuple[float, float]]]]:
    """A programme from its turns' samples, and each speaker's starts and ends in it."""
    parts, spans, done = [], defaultdict(list), 0
    for turn, own in zip(turns, samples, strict=True):
        spans[_speaker(turn[0])].append((done / rate, (done + len(own)) / rate))
        parts += [own, np.zeros(round(PAUSE * rate), np.float32)]
        done += len(own) + len(parts[-1])
    return np.concatenate(parts), dict(spans)


def annotated(
    rows: Sequence[Utterance],
    enrolments: Sequence[Segment],
    tests: Sequence[Segment],
    outsiders: Sequence[Segment],
) -> list[list[Utterance]]:
    """The turns to score in each channel that holds a test.

    There are none unless some recording has several speakers, or if the corpus is degraded. The
    turns of the `outsiders`, who trained the system, are not scored. Nor are anyone's in a session
    that they were enrolled on.
    """
    files = grouped(rows, lambda row: row.path)
    several = any(len({row.speaker for row in own}) > 1 for own in files.values())
    if not several or any(row.degradation for row in rows):
        return []
    trained = {each.speaker for each in outsiders if each.pieces[0].utterance.path in files}
    used = {(s.speaker, piece.utterance.session) for s in enrolments for piece in s.pieces}
    tested = {_channel(piece.utterance) for test in tests for piece in test.pieces}
    usable = (r for r in rows if r.speaker not in trained and (r.speaker, r.session) not in used)
    return [own for channel, own in sorted(grouped(usable, _channel).items()) if channel in tested]


def _channel(row: Utterance) -> tuple[str, int]:
    return row.path, row.channel


def _speaker(piece: Piece) -> str:
    return piece.utterance.speaker

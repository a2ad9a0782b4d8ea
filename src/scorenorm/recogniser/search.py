"""Who of the watchlist speaks in a recording, and when."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np

from scorenorm.arrays import Indices, Vector
from scorenorm.calibration.inputs import DURATION
from scorenorm.errors import ScorenormError
from scorenorm.recogniser.bundle import Bundle, Match, with_decisions
from scorenorm.recogniser.hearing import Heard, Hearing, Voice, listener_of
from scorenorm.scores import Pairs
from scorenorm.systems.scorer import Scorer
from scorenorm.tasks.registry import SEARCH
from scorenorm.voices.turns import Turn

MAKE_AGAIN = (
    "It was made by version 0.1.0, or without enough of the benchmark's audio. Make it again "
    "with `scorenorm bundle`, where that audio is, and bring its newcomers with `enrol --from`."
)
VOICES_AT_ONCE = 128


def require_searchable(bundle: Bundle) -> None:
    if not all(each.scorer.hears_audio for each in bundle.systems.values()):
        raise ScorenormError(
            "a search needs audio, and this bundle takes vectors. Bundle a `neural` or GMM system."
        )
    if not bundle.has_watchlist:
        raise ScorenormError(
            "this bundle's threshold is for verifying one claimed speaker, and a search tries all. "
            "Bundle an open-set experiment, as from `scorenorm compare --open-set`."
        )
    if bundle.grouping is None or bundle.voice_scale is None:
        raise ScorenormError(f"this bundle cannot tell voices apart. {MAKE_AGAIN}")


def scorers_of(bundle: Bundle) -> dict[str, Scorer]:
    return {name: each.scorer for name, each in bundle.systems.items()}


def hearing_of(bundle: Bundle) -> Hearing:
    require_searchable(bundle)
    listener = listener_of(scorers := scorers_of(bundle))
    assert listener and bundle.grouping and bundle.voice_scale
    return Hearing(scorers, listener, bundle.grouping, float(bundle.voice_scale.seconds[0]))


def turns_of(bundle: Bundle, heard: Heard) -> list[Turn]:
    """By channel, and then by time."""
    voices, turns, taken = heard.voices, [], set(bundle.speakers)
    labels = (label for n in count(1) if (label := f"voice{n}") not in taken)
    for first in range(0, len(voices), VOICES_AT_ONCE):
        own = voices[first : first + VOICES_AT_ONCE]
        for voice, match in zip(own, matches_of(bundle, *voice_scores(bundle, own)), strict=True):
            label, figures = next(labels), (match.speaker, match.score, match.llr, match.accepted)
            turns += [Turn(voice.channel, a, b, label, *figures) for a, b in voice.turns]
    return sorted(turns)


def matches_of(bundle: Bundle, models: Indices, scores: Vector) -> Iterator[Match]:
    return bundle.judged([bundle.speakers[model] for model in models], scores, np.empty(0))


def voice_scores(
    bundle: Bundle, voices: Sequence[Voice], details: Mapping[str, Any] | None = None
) -> tuple[Indices, Vector]:
    """Each voice's best model and its score, on the scale of the bundle's threshold."""
    scale = bundle.voice_scale
    assert scale
    models, scores = mean_scores(bundle, voices, scale.seconds[0], details or {})
    return models, scale.for_length(scores, np.array([voice.piece_seconds for voice in voices]))


def mean_scores(
    bundle: Bundle, voices: Sequence[Voice], test_seconds: float, details: Mapping[str, Any]
) -> tuple[Indices, Vector]:
    """Each voice's winner, and the mean of its pieces' normalised scores for that model.

    A method that weighs duration takes every piece as `test_seconds` long.
    """
    pieces = [piece for voice in voices for piece in voice.pieces]
    counts = np.array([len(voice.pieces) for voice in voices])
    condition = str(details.get("condition") or "").strip().lower()
    raws = {
        name: scorer.score([piece[name]._replace(condition=condition) for piece in pieces], None)
        for name, scorer in scorers_of(bundle).items()
    }
    winners = SEARCH.winners(bundle.pooled(raws) + bundle.handicaps, counts)
    raws = with_decisions(raws, Pairs(np.repeat(winners, counts), np.arange(len(pieces))))
    known = {**details, DURATION: float(test_seconds)}
    measures = [bundle.measures.of([piece], known, bundle.axes, model=False) for piece in pieces]
    return winners, SEARCH.means(bundle.normalised(raws, np.array(measures)), counts)


@contextmanager
def all_cores(cores: int | None = None) -> Iterator[ThreadPoolExecutor]:
    """A pool that drops its waiting work when it is left, as on Ctrl-C."""
    pool = ThreadPoolExecutor(cores or granted_cores())
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def granted_cores() -> int:
    """A cluster may grant fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1

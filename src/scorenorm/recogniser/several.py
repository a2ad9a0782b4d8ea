"""A call or an enrolment that holds more than one voice. Any other passes as it is."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import combinations
from typing import Any

import numpy as np

from scorenorm.audio.blocks import Span
from scorenorm.audio.recording import Audio, Recording
from scorenorm.calibration.inputs import DURATION
from scorenorm.errors import ScorenormError, warn
from scorenorm.recogniser.bundle import Bundle, Test
from scorenorm.recogniser.hearing import listener_of
from scorenorm.recogniser.search import MAKE_AGAIN, hearing_of, matches_of, scorers_of, voice_scores
from scorenorm.recogniser.systems import BundleInput
from scorenorm.voices.channels import Channel, channels_of, one_sound
from scorenorm.voices.grouping import Grouping, clusters
from scorenorm.voices.listener import Listener, Window, windows_in
from scorenorm.voices.turns import Grouped, voices_in

# In seconds.
SHORTEST_VOICE = 2.5  # less may be a cough or a laugh of the same person
SHORTEST_CHECKED = 6.0  # of a call on one channel
LONG_CALL = 20.0
PROBE_EVERY = 3  # windows; a turn of 4.5 s then holds a whole one
MOST_PROBES = 1200
MOST_LISTED = 8

Found = list[tuple[Channel, list[list[Span]]]]  # each channel's voices, as their turns


def read_call(
    bundle: Bundle, sample: BundleInput, details: Mapping[str, Any], *, claim: bool = False
) -> Test:
    """As `Bundle.read`, but several voices are marked and, except for a `claim`, compared."""
    if bundle.text or (recording := _audio_of(sample)) is None:
        return bundle.read(sample, details)
    voices, scale = [], bundle.voice_scale
    with _voices(bundle, recording) as found:
        if found and scale and not claim:
            hearing = hearing_of(bundle)
            voices = [voice for each in found for voice in hearing.read(*each, recording.name)]
    if not (voices and scale):
        if found:
            warn(
                f"{recording}: several voices speak in it, so no claim on it is accepted. Give one "
                "speaker's channel or span."
            )
        return bundle.read(sample, details)._replace(alone=not found)
    models, scores = voice_scores(bundle, voices, details)
    score = scale.for_best_of(scores.max(), len(voices))
    [best] = matches_of(bundle, models[[scores.argmax()]], np.array([score]))
    calls = voices[scores.argmax()].pieces[0]  # they stand for the call in a batch
    return Test(calls, bundle.measures.typical[1], alone=False, best=best)


def read_strangers(bundle: Bundle, sample: BundleInput, details: Mapping[str, Any]) -> list[Test]:
    """A call as `Bundle.read` gives it, or else a test for each of its several voices.

    The threshold is for one voice. In verification, such a call never meets it and gives none.
    """
    if bundle.text or (recording := _audio_of(sample)) is None:
        return [bundle.read(sample, details)]
    with _voices(bundle, recording) as found:
        if not found:
            return [bundle.read(sample, details)]
        if bundle.voice_scale is None:
            warn(f"{recording}: several voices speak in it, so it is left out. Give one channel.")
            return []
        hearing = hearing_of(bundle)
        long = [(c, [each for each in own if _seconds(each) >= SHORTEST_VOICE]) for c, own in found]
        voices = [voice for each in long for voice in hearing.read(*each, recording.name)]
    of_piece = {**details, DURATION: hearing.piece_seconds}
    return [bundle.as_test(voice.pieces[0], of_piece) for voice in voices]


def require_one_voice(bundle: Bundle, sample: BundleInput, way_to_insist: str) -> None:
    if bundle.text or (recording := _audio_of(sample)) is None:
        return
    with _voices(bundle, recording) as found:
        voices = [(channel, turns) for channel, own in found for turns in own]
    if not voices:
        return
    lines = []
    for channel, turns in sorted(voices, key=lambda each: -_seconds(each[1]))[:MOST_LISTED]:
        longest = sorted(sorted(turns, key=lambda turn: turn.start - turn.end)[:MOST_LISTED])
        spans = [f"{a + channel.offset:.1f} to {b + channel.offset:.1f}" for a, b in longest]
        lines.append(f"  channel {channel.number}, {_seconds(turns):.0f} s: {', '.join(spans)}")
    raise ScorenormError(
        f"{recording}: several voices speak in it. Choose a turn with --channel, --start and --end "
        f"(in Python, a Recording), or if they are one person {way_to_insist}. Each voice's "
        "longest turns, in seconds:\n" + "\n".join(lines)
    )


def _audio_of(sample: BundleInput) -> Recording | None:
    if isinstance(sample, np.ndarray):
        return None
    given = sample.values() if isinstance(sample, Mapping) else [sample]
    return next((Recording.of(each) for each in given if isinstance(each, Audio)), None)


@contextmanager
def _voices(bundle: Bundle, recording: Recording) -> Iterator[Found]:
    """Nothing, unless there are clearly several."""
    if (listener := listener_of(scorers_of(bundle))) is None:
        yield []
        return
    info, grouping = recording.info(), bundle.grouping
    seconds = min(recording.end, info.seconds) - recording.start
    if grouping is None and seconds >= LONG_CALL:
        warn(f"This bundle takes a whole call for one voice, and may miss people. {MAKE_AGAIN}")
    one_channel = recording.channel or info.channels == 1
    if grouping is None or recording.degradation or (one_channel and seconds < SHORTEST_CHECKED):
        yield []
        return
    with channels_of(recording, listener.rate) as decoded:
        windows = {each: windows_in(listener.stretches(each)) for each in decoded.channels}
        speaking = [channel for channel in windows if windows[channel]]

        def voices_of(channel: Channel) -> Grouped:
            return voices_in(channel, windows[channel], listener, grouping)

        if not all(one_sound(*pair) for pair in combinations(speaking, 2)):
            yield [(channel, voices_of(channel).turns) for channel in speaking]
            return
        yield [
            (channel, voices.turns)
            for channel in speaking
            if _may_be_several(channel, windows[channel], listener, grouping)
            and _are_several(voices := voices_of(channel), grouping)
        ]


def _may_be_several(
    channel: Channel, windows: list[Window], listener: Listener, grouping: Grouping
) -> bool:
    """From a third of the windows, so that a call with one voice costs little more."""
    if _seconds([window.own for window in windows]) < 2 * SHORTEST_VOICE:
        return False
    if len(probes := windows[1::PROBE_EVERY]) > MOST_PROBES:  # too many to cluster at once
        return True
    return bool(clusters(grouping.points(listener.vectors(channel, probes)), grouping.near).any())


def _are_several(voices: Grouped, grouping: Grouping) -> bool:
    means = voices.means[[_seconds(turns) >= SHORTEST_VOICE for turns in voices.turns]]
    return bool((means @ means.T < grouping.apart)[np.triu_indices(len(means), 1)].any())


def _seconds(spans: list[Span]) -> float:
    return sum(end - start for start, end in spans)

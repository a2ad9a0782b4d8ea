"""A recording's voices as the systems hear them. Nothing here depends on who is enrolled."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from scorenorm.audio.blocks import Samples, Span
from scorenorm.audio.recording import Recording, is_silent
from scorenorm.errors import NoSpeechError
from scorenorm.systems.scorer import Call, Scorer
from scorenorm.voices.channels import Channel, channels_of
from scorenorm.voices.grouping import Grouping
from scorenorm.voices.listener import Listener, Map, windows_in
from scorenorm.voices.turns import pieces, surest, voices_in

Piece = dict[str, Call]  # as each system has read it
GROUPING_SHARE = 0.7  # of the work, for the progress bar


class Voice(NamedTuple):
    channel: int
    turns: list[Span]  # in the source's time
    pieces: list[Piece]

    @property
    def piece_seconds(self) -> float:
        """Of speech, on average."""
        heard = [max(call.seconds for call in piece.values()) for piece in self.pieces]
        return sum(heard) / len(heard)


class Heard(NamedTuple):
    seconds: float  # where the audio ends in its source
    voices: list[Voice]


def listener_of(scorers: Mapping[str, Scorer]) -> Listener | None:
    """None unless all systems can tell voices apart. A network does so better than cepstra."""
    ordered = sorted(scorers.values(), key=lambda scorer: scorer.keeps_frames)
    listeners = [scorer.listener() for scorer in ordered]
    return listeners[0] if all(listeners) else None


def read_piece(
    scorers: Mapping[str, Scorer], samples: Samples, rate: int, name: str
) -> Piece | None:
    """None if it holds no speech."""
    if len(samples) > 1 and not is_silent(samples):
        with suppress(NoSpeechError):
            piece = Recording(samples, rate=rate, name=name)
            return {system: scorer.read(piece) for system, scorer in scorers.items()}
    return None


@dataclass(frozen=True)
class Hearing:
    """Windows only group the speech. Each voice is then read again, in pieces as long as the
    benchmark's tests, so that its scores are like those that the threshold was set on.
    """

    scorers: Mapping[str, Scorer]
    listener: Listener
    grouping: Grouping
    piece_seconds: float

    def recording(
        self,
        recording: Recording,
        run: Map = map,
        advance: Callable[[float], object] = lambda _: None,
    ) -> Heard:
        """`advance` is told shares of the work, which add up to at most 1."""
        voices, listener = [], self.listener
        with channels_of(recording, listener.rate) as (channels, source_rate, seconds):
            recording.warn_if_narrower(source_rate, listener.rate)

            def grouped(share: float) -> None:
                advance(GROUPING_SHARE * share / len(channels))

            for channel in channels:
                windows = windows_in(listener.stretches(channel))
                found = voices_in(channel, windows, listener, self.grouping, run, grouped)
                voices += self.read(channel, found.turns, recording.name, run)
        return Heard(recording.start + seconds, voices)

    def read(
        self, channel: Channel, voices: Sequence[list[Span]], name: str, run: Map = map
    ) -> list[Voice]:
        """A voice that holds no speech when it is heard alone is dropped."""

        def read(turns: list[Span]) -> Voice:
            samples, rate = channel.joined(surest(turns, self.piece_seconds)), channel.rate
            cuts = pieces(len(samples), round(self.piece_seconds * rate))
            heard = (read_piece(self.scorers, samples[cut], rate, name) for cut in cuts)
            moved = [Span(*(round(time + channel.offset, 3) for time in turn)) for turn in turns]
            return Voice(channel.number, moved, list(filter(None, heard)))

        return [voice for voice in run(read, voices) if voice.pieces]

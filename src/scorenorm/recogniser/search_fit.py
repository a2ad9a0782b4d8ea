"""What a search needs, fitted on a few minutes of the benchmark's audio."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Matrix, Vector
from scorenorm.audio.degradations import degrade
from scorenorm.calibration.voice_scale import VoiceScale
from scorenorm.corpora.manifest import grouped
from scorenorm.errors import ScorenormError, WarningTally, warn
from scorenorm.protocols.piece_audio import joined_samples
from scorenorm.protocols.segments import Piece, Segment, load_segments
from scorenorm.protocols.speech import cut, first_seconds, in_turn, sessions_of
from scorenorm.recogniser.bundle import Bundle
from scorenorm.recogniser.hearing import Voice, listener_of, read_piece
from scorenorm.recogniser.search import all_cores, mean_scores, scorers_of
from scorenorm.scores import NONTARGET, Decisions
from scorenorm.store.artifact import Artifact
from scorenorm.systems.scorer import Scorer
from scorenorm.voices.grouping import FEWEST_SPEAKERS, Grouping
from scorenorm.voices.listener import WINDOW, Listener, Map

MOST_SPEAKERS, MOST_WINDOWS = 32, 5  # the windows are of each speaker, in each condition
CONDITIONS = ("clean", "telephone", "noise_10db")
FEWEST_EXCERPTS, MOST_EXCERPTS = 4, 100
PIECE_SECONDS = 0.9, 60.0


class Speech(NamedTuple):
    enrolments: list[Segment]
    tests: list[Segment]

    @classmethod
    def load(cls, protocol: Artifact) -> "Speech":
        return cls(load_segments(protocol, "enrol"), load_segments(protocol, "test"))

    @property
    def seconds(self) -> Vector:
        """Of a typical test, which a voice is cut into, and of a short excerpt."""
        whole = np.clip(np.median([test.seconds for test in self.tests]), *PIECE_SECONDS)
        return np.array([whole, min(WINDOW, whole / 2)])


class Excerpts(NamedTuple):
    """Short parts of strangers' tests, each as a voice of one piece."""

    tests: list[int]
    voices: list[Voice]


def with_search(
    bundle: Bundle, protocol: Artifact, results: Path, scores: Vector, decisions: Decisions
) -> Bundle:
    """`scores` are those of the benchmark's decisions.

    A bundle that hears no audio, or whose benchmark has too little, stays as it is.
    """
    if (listener := listener_of(scorers := scorers_of(bundle))) is None or bundle.text:
        return bundle
    speech = _located(Speech.load(protocol), results)
    strangers = np.flatnonzero(decisions.label == NONTARGET)
    try:
        with all_cores() as pool:
            bundle = replace(bundle, grouping=fit_grouping(listener, speech, pool.map))
            if not bundle.has_watchlist:
                return bundle
            tests, voices = short_excerpts(scorers, listener.rate, speech, strangers, pool.map)
    except ScorenormError as error:
        warn(f"This bundle cannot search, and takes each call for one voice: {error}")
        return replace(bundle, grouping=None)
    with WarningTally(silent=True):  # of details that the excerpts lack
        _, short = mean_scores(bundle, voices, speech.seconds[0], {})
    scale = VoiceScale.fit(speech.seconds, scores[tests], short, scores[strangers])
    return replace(bundle, voice_scale=scale)


def fit_grouping(listener: Listener, speech: Speech, run: Map = map) -> Grouping:
    """On one session of each speaker: the enrolments, and tests only if those are few."""
    sessions: list[list[Piece]] = []
    for segments in grouped([*speech.enrolments, *speech.tests], lambda s: s.speaker).values():
        own = segments[:1] if len(sessions) < len(speech.enrolments) else segments
        session = sessions_of(piece for segment in own for piece in segment.pieces)[0]
        sessions.append(first_seconds(session, 2 * MOST_WINDOWS * WINDOW))
    sessions = [own for own in sessions if len(list(cut(own, WINDOW))) > 1][:MOST_SPEAKERS]
    rate, length = listener.rate, round(WINDOW * listener.rate)

    def vectors(samples: Vector) -> list[Matrix]:
        heard = listener.detector.heard(samples, rate)
        if (count := min(len(heard) // length, MOST_WINDOWS)) < 2:
            return []
        starts = np.linspace(0, len(heard) - length, count).astype(int)
        conditions = (degrade(heard, rate, each, seed=len(heard)) for each in CONDITIONS)
        return [listener.vectors_of(each[s : s + length] for s in starts) for each in conditions]

    found = list(filter(None, run(vectors, joined_samples(sessions, rate, run))))
    if len(found) < FEWEST_SPEAKERS:
        raise ScorenormError(
            f"telling voices apart needs {FEWEST_SPEAKERS} speakers with {2 * WINDOW:g} s in one "
            f"session, and the benchmark has {len(found)}. Add speech."
        )
    labels = [
        (speaker, condition)
        for speaker, own in enumerate(found)
        for condition, windows in enumerate(own)
        for _ in windows
    ]
    return Grouping.fit(
        np.concatenate([each for own in found for each in own]), *np.array(labels).T
    )


def short_excerpts(
    scorers: Mapping[str, Scorer], rate: int, speech: Speech, strangers: Indices, run: Map = map
) -> Excerpts:
    """The middles of tests, from each stranger in turn."""
    by_speaker = grouped(strangers.tolist(), lambda test: speech.tests[test].speaker)
    parts = {}
    for test in list(in_turn(by_speaker.values()))[:MOST_EXCERPTS]:
        if own := list(cut(speech.tests[test].pieces, speech.seconds[1])):
            parts[test] = own[len(own) // 2]

    def read(samples: Vector) -> Voice:
        return Voice(1, [], list(filter(None, [read_piece(scorers, samples, rate, "a test")])))

    voices = zip(parts, run(read, joined_samples(list(parts.values()), rate, run)), strict=True)
    if len(heard := {test: voice for test, voice in voices if voice.pieces}) < FEWEST_EXCERPTS:
        raise ScorenormError(
            f"a search needs {FEWEST_EXCERPTS} tests by strangers, and the benchmark has "
            f"{len(heard)} with enough speech. Add unknown speakers."
        )
    return Excerpts(list(heard), list(heard.values()))


def _located(speech: Speech, results: Path) -> Speech:
    """A relative path starts where the run was started, which is usually above its results."""
    paths = [piece.utterance.path for segment in speech.tests[:1] for piece in segment.pieces]
    bases = ["", *map(str, results.resolve().parents)]
    base = next((b for b in bases if all(os.path.isfile(os.path.join(b, p)) for p in paths)), "")

    def moved(segments: Sequence[Segment]) -> list[Segment]:
        return [
            Segment(name, tuple(_in_folder(base, piece) for piece in own)) for name, own in segments
        ]

    return Speech(*map(moved, speech)) if base else speech


def _in_folder(base: str, piece: Piece) -> Piece:
    row = piece.utterance
    return piece._replace(utterance=row._replace(path=os.path.join(base, row.path)))

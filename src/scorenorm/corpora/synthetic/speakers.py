"""Speakers and their sessions, each determined only by the seed and its own name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path

import numpy as np
import soundfile

from scorenorm.arrays import Vector
from scorenorm.corpora.synthetic.channel import Channel, Condition
from scorenorm.corpora.synthetic.voice import (
    BETWEEN_SESSIONS,
    BETWEEN_SPEAKERS,
    Rendition,
    Voice,
)
from scorenorm.seeds import derive_seed


@dataclass(frozen=True)
class Session:
    voice: Voice
    channel: Channel
    rng: np.random.Generator

    def record(self, words: Sequence[str]) -> Rendition:
        speech = self.voice.say(words, self.rng)
        return replace(speech, samples=self.channel.record(speech.samples, self.rng))


@dataclass(frozen=True)
class Speaker:
    corpus: str
    seed: int
    number: int  # from 1

    @property
    def id(self) -> str:
        return f"{corpus_tag(self.corpus)}v{self.number:03d}"

    @property
    def gender(self) -> str:
        return "f" if self.number % 2 else "m"

    def rng(self, *purpose: object) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self.seed, self.corpus, self.number, *purpose))

    def session(self, name: str, condition: Condition) -> Session:
        voice = Voice.average(self.gender).varied(BETWEEN_SPEAKERS, self.rng("voice"))
        rng = self.rng("session", name)
        return Session(voice.varied(BETWEEN_SESSIONS, rng), Channel.draw(condition, rng), rng)


def corpus_tag(name: str) -> str:
    """A prefix that keeps two corpora's ids distinct, and is safe in a file name."""
    return f"syn{derive_seed(name) % 16**6:06x}"


def write_sphere(path: Path, pieces: Iterable[Vector], rate: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Into memory first: on a path libsndfile waits for the disk, and hides why a write failed.
    sphere = BytesIO()
    with soundfile.SoundFile(sphere, "w", rate, 1, "PCM_16", format="NIST") as audio:
        for samples in pieces:
            audio.write(np.clip(samples * 32768, -32768, 32767).astype(np.int16))
    path.write_bytes(sphere.getbuffer())

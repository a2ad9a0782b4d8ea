"""Put a manifest's rows into a simulated condition, and draw the sounds that it mixes in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from scorenorm.audio.conditions import CLEAN, Sound, Step, condition_name, steps_of
from scorenorm.corpora.manifest import Utterance, grouped
from scorenorm.errors import ScorenormError
from scorenorm.seeds import derive_seed, shuffled
from scorenorm.store.digests import digest_of

TALKERS, FEWEST_TALKERS = 5, 3  # at once, in babble
MOST_TALKERS = 30  # to draw them from; a job holds the speech of all in memory
LONGEST_SOUND_SECONDS = 60


@dataclass(frozen=True)
class Degrader:
    """`sounds` holds each folder's by `Step.source`, and `world` the speech that babbles."""

    seed: int
    sounds: Mapping[str, Sequence[Sequence[Any]]] = field(default_factory=dict)
    world: Sequence[Utterance] = ()

    def __call__(self, row: Utterance, condition: str) -> Utterance:
        """The row in the condition, on top of any that it is in."""
        if not (steps := steps_of(condition)):
            return row
        earlier = steps_of(row.recipe)
        drawn = [self._drawn(step, row, place) for place, step in enumerate(steps)]
        sounds = (*(row.sounds or [()] * len(earlier)), *drawn)
        recipe = condition_name([*earlier, *(step._replace(folder="") for step in steps)])
        row = row._replace(condition=joined_condition(row.condition, condition))
        if not any(sounds):
            return row._replace(degradation=f"{recipe}@{self.seed}")
        content = digest_of([[sound[1:] for sound in own] for own in sounds])
        return row._replace(degradation=f"{recipe}@{self.seed}-{content}", sounds=sounds)

    def _drawn(self, step: Step, row: Utterance, place: int) -> tuple[Sound, ...]:
        draw = self.seed, "sounds", row.sound, place
        if step.folder:
            sounds = self.sounds[step.source]
            return (Sound(*sounds[derive_seed(*draw) % len(sounds)]),)
        if step.kind != "babble":
            return ()
        others = shuffled(self._talkers.keys() - {row.speaker}, *draw)
        if len(others) < FEWEST_TALKERS:
            raise ScorenormError(
                f"`{step}` is mixed from at least {FEWEST_TALKERS} other speakers of the world, "
                f"but there are {len(others)}. Give the world more speakers, or name a folder of "
                f"other people's speech, as `noise:FOLDER@{step.number}db`."
            )
        return tuple(self._talkers[speaker] for speaker in others[:TALKERS])

    @cached_property
    def _talkers(self) -> dict[str, Sound]:
        """Each one's longest utterance."""
        speech = grouped(self.world, lambda row: row.speaker)
        talkers = {}
        for speaker in shuffled(speech, self.seed, "talkers")[:MOST_TALKERS]:
            row = max(speech[speaker], key=lambda each: each.seconds)
            end = min(row.end, row.start + LONGEST_SOUND_SECONDS)
            talkers[speaker] = Sound(row.path, row.digest, row.channel, row.start, end)
        return talkers


def joined_condition(label: str, condition: str) -> str:
    return "+".join(each for each in (label, condition) if each not in ("", CLEAN)) or CLEAN

"""What `scorenorm compare --audio` will cost, and the sample of stressed speech that bounds it."""

import math
import os
import time
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from scorenorm.audio.conditions import CLEAN, kept_seconds, without_shortening
from scorenorm.corpora.manifest import grouped
from scorenorm.corpora.recordings import recording_of
from scorenorm.models.neural.extractors import Network
from scorenorm.models.neural.frontends import RATE
from scorenorm.models.neural.source import model_file
from scorenorm.pipeline.config.check import Config
from scorenorm.pipeline.plan.corpus import plan_corpus
from scorenorm.pipeline.plan.experiment import plan_protocols
from scorenorm.pipeline.plan.shards import shard_count
from scorenorm.pipeline.workflow.runner import run_with_inputs
from scorenorm.protocols.segments import Piece, load_segments
from scorenorm.store.jobs import Plan

# All that is embedded, in multiples of the folder's audio. The command may cost 4, and the rest
# is left for degrading, scoring and the report.
MOST_EMBEDDED = 2.75
FEWEST_SECONDS = 3
TIMED_SECONDS = 5
# On the processor that the documented timings are from.
FIXED_SECONDS, SECONDS_PER_RUN = 15, 4


class Speech(NamedTuple):
    """Seconds of clean audio."""

    models: list[float]
    tests: list[float]  # of each speaker
    members: list[float]
    example: Piece

    @classmethod
    def of(cls, config: Config) -> Self:
        """Draws the protocol of the config's one experiment, which the run then finds done."""
        plan, [name] = Plan(config.results / "store"), config.experiments
        corpora = {each: plan_corpus(plan, each, config) for each in config.corpora}
        draw = plan_protocols(plan, name, config, corpora)[0].draw
        plan.save_caches()
        protocol = run_with_inputs(plan, draw.protocol)
        models, tests = (load_segments(protocol, role) for role in ("enrol", "test"))
        members = load_segments(run_with_inputs(plan, draw.cohort), "cohort") if draw.cohort else []
        by_speaker = grouped(tests, lambda test: test.speaker).values()
        return cls(
            [model.seconds for model in models],
            [sum(test.seconds for test in own) for own in by_speaker],
            [member.seconds for member in members],
            max((test.pieces[0] for test in tests), key=lambda piece: piece.end - piece.start),
        )

    def embedded(self, conditions: Sequence[str], limit: float | None) -> float:
        """At most this many seconds, with `limit` as `stress_seconds`."""

        def within(seconds: list[float], *limits: float | None) -> float:
            return sum(min(filter(None, (each, *limits))) for each in seconds)

        total = sum(self.models) + sum(self.tests) + sum(self.members)
        for condition in conditions:
            total += within(self.tests, limit) + within(
                self.members, limit, kept_seconds(condition)
            )
            total += within(self.models, limit) * (without_shortening(condition) != CLEAN)
        return total

    def limit(self, conditions: Sequence[str], folder_seconds: float) -> int | None:
        """The largest `stress_seconds` that keeps to the budget; None if all the speech does."""
        budget = MOST_EMBEDDED * folder_seconds
        if self.embedded(conditions, None) <= budget:
            return None
        limits = range(FEWEST_SECONDS, int(max(*self.models, *self.tests, *self.members)) + 1)
        fitting = bisect_right(limits, budget, key=lambda limit: self.embedded(conditions, limit))
        return FEWEST_SECONDS + max(fitting - 1, 0)


def expected_seconds(config: Config, speech: Speech, cores: str) -> float:
    """From the time that the network takes here for a few seconds of the folder's audio."""
    [experiment] = config.experiments.values()
    settings, system = experiment.settings, experiment.systems["neural"][""].model_dump()
    with open(model_file(system["model"]), "rb") as model:
        network = Network(model.read(), system["frontend"])
    row, start, end = speech.example
    samples = recording_of(row).part(start, min(end, start + TIMED_SECONDS)).samples(RATE)
    started = time.process_time()
    network(np.resize(samples, TIMED_SECONDS * RATE))
    speed = (time.process_time() - started) / TIMED_SECONDS
    runs = len(experiment.systems) * (1 + 2 * len(settings.stress))
    work = (
        speed * speech.embedded(settings.stress, settings.stress_seconds) + SECONDS_PER_RUN * runs
    )
    hours = speech.embedded([], None) / 3600
    used = min(int(cores) if cores.isdecimal() else math.inf, os.cpu_count() or 1)
    return FIXED_SECONDS + work / max(1, min(used, shard_count("embed", hours)))

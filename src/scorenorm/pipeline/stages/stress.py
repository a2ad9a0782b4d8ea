"""Put a protocol's speech, or a whole corpus, into simulated conditions.

Each output lists its newly degraded rows as a manifest does, for the jobs that extract features.
"""

from collections.abc import Iterable
from typing import Any

from scorenorm.audio.conditions import CLEAN
from scorenorm.corpora.degrading import Degrader
from scorenorm.corpora.overlap import shared_speakers
from scorenorm.protocols.segments import Segment, load_segments, load_utterances, save_segments
from scorenorm.protocols.stress import Simulator, labelled, with_speech, with_tests
from scorenorm.protocols.trials import Trials
from scorenorm.store.artifact import Artifact, ArtifactWriter


def stress_protocol(
    out: ArtifactWriter, *, source: Artifact, enrol: str, test: str, **simulation: Any
) -> None:
    """If the enrolment is degraded only its rows are listed, since another job has the tests'."""
    simulator, trials = _simulator(**simulation), Trials.load(source)
    models, tests = clean = load_segments(source, "enrol"), load_segments(source, "test")
    kept = simulator.sample(trials.tests)
    tests = [simulator.segment(tests[place], test) for place in kept]
    if enrol != CLEAN:
        models = [simulator.segment(model, enrol) for model in models]
    _save_protocol(out, source, with_tests(trials, kept), models, tests)
    save_segments(out, "cohort", load_segments(source, "cohort"))
    _list_new_rows(out, *((tests, clean[1]) if enrol == CLEAN else (models, clean[0])))


def augment(
    out: ArtifactWriter, *, source: Artifact, role: str, conditions: list[str], **simulation: Any
) -> None:
    """`role` is "cohort" or "world". If `source` is a protocol, its trials are kept."""
    segments = load_segments(source, role)
    save_segments(out, role, augmented := _simulator(**simulation).augmented(segments, conditions))
    _list_new_rows(out, augmented, segments)
    if "target" in source:
        models, tests = (list(map(labelled, load_segments(source, r))) for r in ("enrol", "test"))
        _save_protocol(out, source, Trials.load(source), models, tests)


def draw_sounds(
    out: ArtifactWriter,
    *,
    manifest: Artifact,
    world: Artifact | None,
    evaluated: list[Artifact],
    same_names: list[bool],
    sounds: dict[str, Any],
    seed: int,
) -> None:
    """Complete a manifest whose `degrade` needs sounds. Nobody in `evaluated` babbles."""
    talkers = load_utterances(world) if world else []
    for corpus, by_name in zip(evaluated, same_names, strict=True):
        rows = load_utterances(corpus)
        outsiders = {row.speaker for row in rows if row.role == "world"}
        inside = [row for row in rows if row.speaker not in outsiders]
        shared = set(shared_speakers(talkers, inside, by_name=by_name))
        talkers = [row for row in talkers if row.speaker not in shared]
    degrader = Degrader(seed, sounds, talkers)
    rows = [
        degrader(row._replace(condition=CLEAN, degradation=""), row.condition)
        for row in load_utterances(manifest)
    ]
    out.json("utterances", rows)


def _simulator(
    *, world: Artifact | None, sounds: dict[str, Any], seed: int, seconds: float | None, uncut: bool
) -> Simulator:
    speakers = load_segments(world, "world") if world else []
    talkers = [piece.utterance for speaker in speakers for piece in speaker.pieces]
    return Simulator(Degrader(seed, sounds, talkers), seconds, uncut)


def _save_protocol(
    out: ArtifactWriter,
    source: Artifact,
    trials: Trials,
    models: list[Segment],
    tests: list[Segment],
) -> None:
    with_speech(trials, models, tests).save(out)
    save_segments(out, "enrol", models)
    save_segments(out, "test", tests)
    if "pronunciations" in source:
        out.json("pronunciations", source.json("pronunciations"))


def _list_new_rows(out: ArtifactWriter, new: Iterable[Segment], old: Iterable[Segment]) -> None:
    known = {row.sound for segment in old for row, *_ in segment.pieces}
    rows = {row.sound: row for segment in new for row, *_ in segment.pieces}
    out.json("utterances", [row for sound, row in rows.items() if sound not in known])

"""Search a corpus's recordings as a bundle would, once, and name their voices with every row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import numpy as np

from scorenorm.arrays import Vector
from scorenorm.audio.recording import Recording
from scorenorm.backends.embedded import load_raw
from scorenorm.calibration.threshold import Threshold
from scorenorm.calibration.voice_scale import VoiceScale
from scorenorm.corpora.manifest import grouped, require_as_surveyed
from scorenorm.errors import WarningTally
from scorenorm.evaluation.final_fit import fit_thresholds
from scorenorm.evaluation.scored_run import Candidate, RunArtifacts, ScoredRun
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.metrics.search import Aligned, Overlap, summarise_search
from scorenorm.norms.apply import sweep
from scorenorm.norms.catalogue import find_method
from scorenorm.norms.needs import Need
from scorenorm.progress import progress
from scorenorm.protocols.piece_audio import joined_samples
from scorenorm.protocols.programmes import annotated, assembled, joined
from scorenorm.protocols.segments import Segment, load_segments, load_utterances
from scorenorm.recogniser.hearing import Hearing, Voice
from scorenorm.recogniser.search_fit import Speech, fit_grouping, short_excerpts
from scorenorm.scores import NONTARGET, Decisions, Pairs
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.systems.registry import SCORERS
from scorenorm.systems.scorer import Call, Scorer
from scorenorm.tasks.registry import SEARCH
from scorenorm.voices.grouping import Grouping
from scorenorm.voices.listener import Listener

USUAL_PROGRAMMES = 30


def prepare(
    out: ArtifactWriter,
    *,
    parts: dict[str, Any],
    outsiders: dict[str, Artifact],
    system: dict[str, Any],
) -> None:
    """What `scorenorm bundle` fits on the benchmark's audio. `outsiders` are by their role.

    The grouping hears them in place of the tests, since those are about to be searched.
    """
    (scorer, listener), speech = _listening(parts, system), Speech.load(parts["protocol"])
    strangers = np.flatnonzero(Decisions.load(parts["raw"]).label == NONTARGET)
    fit_grouping(listener, speech._replace(tests=_segments(outsiders))).save(out, "grouping")
    tests, voices = short_excerpts({"": scorer}, listener.rate, speech, strangers)
    out.array("tests", tests)
    out.array("seconds", speech.seconds)
    _save_voices(out, voices)


def listen(
    out: ArtifactWriter,
    *,
    parts: dict[str, Any],
    prepared: Artifact,
    manifest: Artifact,
    outsiders: dict[str, Artifact],
    system: dict[str, Any],
    programmes: int | None,
    repeat: int,
    shard: int,
    shards: int,
) -> None:
    """One shard's voices, and how they overlap the reference."""
    (scorer, listener), speech = _listening(parts, system), Speech.load(parts["protocol"])
    grouping, seconds = Grouping.load(prepared, "grouping"), prepared.array("seconds")[0]
    hearing, voices, aligned = Hearing({"": scorer}, listener, grouping, seconds), [], []

    def hear(recording: Recording, reference: dict[str, Any], *, whole: bool) -> None:
        with WarningTally(silent=True):  # the open set has given them
            heard = hearing.recording(recording)
        turns = [voice.turns for voice in heard.voices]
        aligned.append(Aligned.of(reference, turns, heard.seconds if whole else None))
        voices.extend(heard.voices)

    real = [] if programmes else annotated(load_utterances(manifest), *speech, _segments(outsiders))
    for rows in progress(real[shard::shards], "recordings"):
        speakers = grouped(rows, lambda row: row.speaker).items()
        reference = {name: [(row.start, row.end) for row in own] for name, own in speakers}
        hear(Recording(rows[0].path, channel=rows[0].channel), reference, whole=False)
        require_as_surveyed(rows[0])
    count = 0 if real else programmes or USUAL_PROGRAMMES
    for turns in progress(
        assembled(*speech, count, system["seed"], repeat)[shard::shards], "programmes"
    ):
        samples, reference = joined(turns, joined_samples(turns, listener.rate), listener.rate)
        hear(Recording(samples, rate=listener.rate), reference, whole=True)
    out.json("assembled", not real)
    out.json("aligned", aligned)
    _save_voices(out, voices)


def measure(
    out: ArtifactWriter,
    *,
    parts: dict[str, Any],
    prepared: Artifact,
    heard: list[Artifact],
    run: RunArtifacts,
    tuning: RunArtifacts | None,
    system: dict[str, Any],
    key: dict[str, Any],
    false_alarm_rate: float,
    replicates: int,
    folds: int,
) -> None:
    """The run's rows of search.csv. `key` holds the columns that they share."""
    scored = ScoredRun(**run)
    splits = SpeakerSplits(scored, tuning and ScoredRun(**tuning), folds=folds, seed=system["seed"])
    aligned = [
        Aligned(seconds, spoken, [Overlap(*each) for each in voices])
        for shard in heard
        for seconds, spoken, voices in shard.json("aligned")
    ]
    owners = [voice.owner for recording in aligned for voice in recording.voices]
    voices = [voice for each in (*heard, prepared) for voice in _load_voices(each)]
    seconds = np.array([voice.piece_seconds for voice in voices[: len(owners)]])
    hours = sum(recording.seconds for recording in aligned) / 3600
    shared = key | {"assembled": heard[0].json("assembled"), "recordings": len(aligned)}
    note = f"{splits.obstacle} The threshold has seen these strangers." * bool(splits.obstacle)
    rows, enrolled = {}, scored.trials.models.speakers
    for row, winners, means in _named(splits.rows, voices, parts, system):
        tests = scored.training_scores(row, scored)
        whole, strangers = (
            tests[prepared.array("tests")],
            tests[scored.decisions.label == NONTARGET],
        )
        scale = VoiceScale.fit(prepared.array("seconds"), whole, means[len(owners) :], strangers)
        scores = scale.for_length(means[: len(owners)], seconds)
        accepted = scores >= _thresholds(splits, row, owners, false_alarm_rate)
        names = [enrolled[won] if ok else None for won, ok in zip(winners, accepted, strict=False)]
        figures = summarise_search(
            aligned, names, enrolled, replicates=replicates, seed=system["seed"]
        )
        rows[row] = shared | row.columns | figures | {"hours": hours, "note": note}
    out.json("rows", [rows[row] for row in splits.rows])


def _named(
    rows: Sequence[Candidate],
    voices: Sequence[Voice],
    parts: dict[str, Any],
    system: dict[str, Any],
) -> Iterator[tuple[Candidate, list[int], Vector]]:
    """For each row, every voice's winner and its mean normalised score."""
    benchmark, fits = load_raw(parts["raw"]), []
    for name, own in grouped(rows, lambda row: row.method).items():
        sizes = sorted(row.size for row in own if row.size)
        fits += find_method(SEARCH.name, name).fit_sizes(benchmark, sizes)
    scorer = _scorer(parts, system, {need for fit in fits for need in fit.needs})
    counts = np.array([len(voice.pieces) for voice in voices])
    raw = scorer.score([piece[""] for voice in voices for piece in voice.pieces], None)
    assert raw.watchlist is not None
    winners = SEARCH.winners(raw.watchlist, counts)
    pairs = Pairs(np.repeat(winners, counts), np.arange(counts.sum()))
    raw = replace(raw, decisions=Decisions.within(raw.watchlist, pairs))
    for together in grouped(fits, lambda fit: fit.shared_pass or fit.name).values():
        for name, size, scores in sweep(raw, together):
            yield Candidate(name, size), winners.tolist(), SEARCH.means(scores, counts)


def _thresholds(splits: SpeakerSplits, row: Candidate, speakers: list[str], rate: float) -> Vector:
    """The published one; but for a speaker whose tests helped to set it, one set without them."""
    run = splits.run
    plain, published = (each.value for each in fit_thresholds(run, splits.source, row, rate))
    if splits.tuning or splits.obstacle:
        return np.full(len(speakers), published)
    scores = run.scores(*row)
    levels = [
        Threshold.fit(scores[fit.nontargets], rate).value + published - plain for fit in splits
    ]
    tested, first = np.unique(run.speakers.of_test, return_index=True)
    fits = zip(tested.tolist(), splits.fit_of_trial[first].tolist(), strict=True)
    own = {run.speakers.names[speaker]: levels[fit] for speaker, fit in fits}
    return np.array([own.get(speaker, published) for speaker in speakers])


def _segments(outsiders: dict[str, Artifact]) -> list[Segment]:
    return [each for role, own in outsiders.items() for each in load_segments(own, role)]


def _scorer(parts: dict[str, Any], system: dict[str, Any], needs: set[Need]) -> Scorer:
    return resolve_name(SCORERS[system["type"]]).of_run(parts, system, needs, np.empty(0, int))


def _listening(parts: dict[str, Any], system: dict[str, Any]) -> tuple[Scorer, Listener]:
    listener = (scorer := _scorer(parts, system, set())).listener()
    assert listener, "the config check refuses other systems"
    return scorer, listener


def _save_voices(out: ArtifactWriter, voices: Sequence[Voice]) -> None:
    calls = [[piece[""] for piece in voice.pieces] for voice in voices]
    out.json("pieces", [[(len(call.values), call.seconds) for call in own] for own in calls])
    values = [call.values for own in calls for call in own]
    out.array("values", np.concatenate(values) if values else np.empty(0))


def _load_voices(stored: Artifact) -> list[Voice]:
    pieces = stored.json("pieces")
    ends = np.cumsum([rows for own in pieces for rows, _ in own], dtype=int)
    values = iter(np.split(stored.array("values"), ends))
    return [Voice(1, [], [{"": Call(next(values), s)} for _, s in own]) for own in pieces]

"""Enrolled speakers, unknown speakers and their tests, for open set and verification."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.protocols import pooling
from scorenorm.protocols.advice import one_of, require_two_utterances
from scorenorm.protocols.segments import Piece, Segment
from scorenorm.protocols.speech import (
    TOLERANCE,
    as_tested,
    balanced_order,
    by_speaker,
    cut,
    first_seconds,
    in_turn,
    overlapping,
    seconds_of,
    sessions_of,
)
from scorenorm.protocols.trials import Side, Trials
from scorenorm.store.notes import Note

MAX_TRIALS = 100_000_000


@dataclass(frozen=True)
class DrawSettings:
    """Speaker counts and durations. None means all that is available."""

    open_set: bool
    enrolled: int | None = None
    unknown: int | None = None
    enrol_seconds: float | None = None
    test_seconds: float | None = None
    segment_seconds: float | None = None
    pool_sessions: bool | None = None


class SpeakerDraw(NamedTuple):
    models: list[Segment]
    tests: list[Segment]
    speakers: list[str]  # does not depend on `segment_seconds`
    left_out: list[Note]


PiecesBySpeaker = dict[str, list[Piece]]


def draw_speakers(pieces: Sequence[Piece], settings: DrawSettings, *seed: object) -> SpeakerDraw:
    """Enrol on a speaker's longest session, or longest few if pooled, and test on the others."""
    speech = by_speaker(pieces)
    require_two_utterances(speech.values())
    if speech and all(len(sessions_of(own)) == 1 for own in speech.values()):
        raise ScorenormError(
            "every speaker has only one session, but tests must come from another than enrolment. "
            "Add sessions or, at the price of optimistic figures, fix the split with a `role` "
            "column or a `trials` list."
        )
    pool = bool(settings.pool_sessions)
    enrolment, test_speech = _split_sessions(speech, settings, pool=pool)
    with_pooling = _split_sessions(speech, settings, pool=True)
    could_pool = len(with_pooling[0])
    if settings.pool_sessions is None and _one_file_per_session(speech):
        if pool := len(enrolment) < (settings.enrolled or 2):
            enrolment, test_speech = with_pooling
        else:
            pooling.warn_of_few_speakers(len(enrolment), could_pool)
    testable = {speaker: own for speaker, own in speech.items() if _has(own, settings.test_seconds)}
    count = settings.enrolled or _default_enrolled(len(enrolment), len(testable), settings)
    if count > len(enrolment):
        remedies = {
            "lower `enrolled`": len(enrolment) >= 2,
            "lower `enrol_seconds`": settings.enrol_seconds,
            "lower `test_seconds`": settings.test_seconds,
            "set `pool_sessions: true`": could_pool >= count,
            "add speech": True,
        }
        raise ScorenormError(
            f"{count} enrolled speakers {'asked for' if settings.enrolled else 'are needed'}, but "
            f"only {len(enrolment)} of {len(speech)} have {_amount(settings.enrol_seconds)} in "
            f"{'some sessions' if pool else 'one session'} and {_amount(settings.test_seconds)} "
            f"in others. {one_of(remedies)}"
        )
    if pool and not settings.pool_sessions:
        pooling.warn_of_pooling()
    enrolled = balanced_order(enrolment, *seed, "enrolled")[:count]
    unknown = _draw_unknown(testable, enrolled, settings, *seed)
    tests = {s: test_speech[s] for s in enrolled} | {s: speech[s] for s in unknown}
    drawn = _assemble({s: enrolment[s] for s in enrolled}, tests, settings, fixed=False)
    for speaker in sorted(speech.keys() - tests.keys()):
        able = speaker in (testable if settings.open_set or settings.unknown else enrolment)
        reason = "not drawn" if able else "too little speech or too few sessions for the protocol"
        drawn.left_out.append(Note("speaker", speaker, reason))
    return drawn


def _split_sessions(
    speech: PiecesBySpeaker, settings: DrawSettings, *, pool: bool
) -> tuple[PiecesBySpeaker, PiecesBySpeaker]:
    """The enrolment and the test speech of the speakers who have enough of both."""
    enrolment, tests = {}, {}
    for speaker, own in speech.items():
        sessions = sessions_of(own)
        groups = pooling.pooled(
            sessions if pool else sessions[:1], lambda group: _has(group, settings.enrol_seconds)
        )
        first = next(groups, [])
        rest = [piece for session in sessions for piece in session][len(first) :]
        if first and _has(rest, settings.test_seconds):
            enrolment[speaker], tests[speaker] = first, rest
    return enrolment, tests


def _one_file_per_session(speech: Mapping[str, list[Piece]]) -> bool:
    return pooling.one_file_per_session(p.utterance for own in speech.values() for p in own)


def follow_roles(
    enrol: Sequence[Piece], test: Sequence[Piece], settings: DrawSettings, *seed: object
) -> SpeakerDraw:
    """Follow a given split. Durations are upper limits, and speakers are drawn within it."""
    enrolment, tests = by_speaker(enrol), by_speaker(test)
    if len(enrolment) < (settings.enrolled or 2):
        raise ScorenormError(
            f"{settings.enrolled or 2} enrolled speakers are needed, but the role `enrol` is given "
            f"to {len(enrolment)}. "
            + one_of({"give it to more": True, "lower `enrolled`": len(enrolment) >= 2})
        )
    enrolled = balanced_order(enrolment, *seed, "enrolled")[: settings.enrolled]
    if settings.unknown is None and not settings.open_set:
        unknown = sorted(tests.keys() - enrolment.keys())
    else:
        unknown = _draw_unknown(tests, enrolled, settings, *seed)
    chosen = {speaker: tests[speaker] for speaker in enrolled + unknown if speaker in tests}
    sessions = {(p.utterance.speaker, p.utterance.session) for s in enrolled for p in enrolment[s]}
    if same := sorted(
        speaker
        for speaker, own in chosen.items()
        if any((speaker, piece.utterance.session) in sessions for piece in own)
    ):
        warn(
            f"The roles test {a_few(same)} on a session that they enrol on, so the figures are "
            "optimistic."
        )
    drawn = _assemble({s: enrolment[s] for s in enrolled}, chosen, settings, fixed=True)
    unused = sorted((enrolment.keys() | tests.keys()) - set(drawn.speakers))
    drawn.left_out.extend(Note("speaker", speaker, "not drawn") for speaker in unused)
    return drawn


def all_pairs(models: Sequence[Segment], tests: Sequence[Segment], *, open_set: bool) -> Trials:
    """Every model against every test."""
    if len(models) * len(tests) > MAX_TRIALS:
        raise ScorenormError(
            f"{len(models):,} models by {len(tests):,} tests is over the limit of "
            f"{MAX_TRIALS:,} trials. Limit `enrolled` or `test_seconds`, or give a `trials` list."
        )
    model_of = {model.speaker: index for index, model in enumerate(models)}
    truth = np.array([model_of.get(test.speaker, -1) for test in tests], dtype=np.int32)
    if not (truth >= 0).any() or (open_set and (truth >= 0).all()):
        raise ScorenormError(
            f"no {'unknown' if (truth >= 0).any() else 'enrolled'} speaker has a test. Give them "
            "test speech."
        )
    if open_set:
        test = np.flatnonzero(truth >= 0).astype(np.int32)
        model = truth[test]
    else:
        model = np.repeat(np.arange(len(models), dtype=np.int32), len(tests))
        test = np.tile(np.arange(len(tests), dtype=np.int32), len(models))
    return Trials(Side.of(models), Side.of(tests), model, test, truth[test] == model, open_set)


def _has(pieces: Sequence[Piece], seconds: float | None) -> bool:
    return bool(pieces) and seconds_of(pieces) >= (seconds or 0) - TOLERANCE


def _amount(seconds: float | None) -> str:
    return "speech" if seconds is None else f"{seconds:g} s"


def _default_enrolled(enrollable: int, testable: int, settings: DrawSettings) -> int:
    unknown = settings.unknown or (testable // 2 if settings.open_set else 0)
    return max(2, min(enrollable, testable - unknown))


def _draw_unknown(
    testable: PiecesBySpeaker, enrolled: Collection[str], settings: DrawSettings, *seed: object
) -> list[str]:
    if not (settings.open_set or settings.unknown):
        return []
    others = {speaker: testable[speaker] for speaker in testable.keys() - set(enrolled)}
    if len(others) < (settings.unknown or 1):
        remedies = {
            "lower `unknown`": others,
            "lower `enrolled`": settings.enrolled and len(enrolled) > 2,
            f"set `enrolled` below {len(enrolled)}": not settings.enrolled and len(enrolled) > 2,
            "lower `test_seconds`": settings.test_seconds,
            "add speakers": True,
        }
        raise ScorenormError(
            f"{settings.unknown or 'some'} unknown speakers are needed, but beside the "
            f"{len(enrolled)} enrolled only {len(others)} have {_amount(settings.test_seconds)} to "
            f"test on. {one_of(remedies)}"
        )
    return balanced_order(others, *seed, "unknown")[: settings.unknown]


def _assemble(
    enrolment: PiecesBySpeaker,
    speech: Mapping[str, list[Piece]],
    settings: DrawSettings,
    *,
    fixed: bool,
) -> SpeakerDraw:
    models = [
        Segment(speaker, tuple(first_seconds(enrolment[speaker], settings.enrol_seconds)))
        for speaker in sorted(enrolment)
    ]
    reused = overlapping(
        (piece for own in speech.values() for piece in own),
        (piece for model in models for piece in model.pieces),
    )
    if reused and fixed:
        tested, enrolled = next(iter(reused.items()))
        raise ScorenormError(
            f"{len(reused):,} tests share audio with enrolment: {tested.utterance.id!r} with "
            f"{enrolled.utterance.id!r}, for example. Give each span of audio one role."
        )
    notes = [Note("utterance", p.utterance.id, "shares audio with enrolment") for p in reused]
    usable = {s: [piece for piece in speech[s] if piece not in reused] for s in sorted(speech)}
    tests = list(map(as_tested, _cut_tests(usable, enrolment.keys(), settings)))
    for speaker in sorted(usable.keys() - {test.speaker for test in tests}):
        notes.append(Note("speaker", speaker, "not tested: no session fills a segment"))
    return SpeakerDraw(models, tests, sorted(enrolment.keys() | speech.keys()), notes)


def _cut_tests(
    speech: PiecesBySpeaker, enrolled: Collection[str], settings: DrawSettings
) -> list[Segment]:
    """Tests are pooled independently of enrolment, so that their length changes no speaker."""

    def tests_of(*, pool: bool) -> list[Segment]:
        return [test for own in speech.values() for test in _tests(own, settings, pool=pool)]

    def untested(tests: list[Segment]) -> str:
        """The kind of speaker, if any, that has test speech but no test."""
        kinds = {speaker: "enrolled" if speaker in enrolled else "unknown" for speaker in speech}
        missing = set(kinds.values()) - {kinds[test.speaker] for test in tests}
        return min(missing if settings.open_set else missing - {"unknown"}, default="")

    tests = tests_of(pool=bool(settings.pool_sessions))
    if not (settings.segment_seconds and (who := untested(tests))):
        return tests
    tests = tests_of(pool=True)
    if not untested(tests) and settings.pool_sessions is None and _one_file_per_session(speech):
        warn("Single files are shorter than `segment_seconds`, so a test joins several.")
        return tests
    remedies = {"lower `segment_seconds`": True, "set `pool_sessions: true`": not untested(tests)}
    raise ScorenormError(
        f"no {who} speaker has a test of {settings.segment_seconds:g} s. {one_of(remedies)}"
    )


def _tests(pieces: Sequence[Piece], settings: DrawSettings, *, pool: bool) -> list[Segment]:
    """One speaker's tests, taken from each session in turn until there are enough."""
    length, sessions = settings.segment_seconds, sessions_of(pieces)
    if pool and length:
        short = [piece for session in sessions if not _has(session, length) for piece in session]
        sessions = [*(session for session in sessions if _has(session, length)), short]
    queues = [
        cut(session, length) if length else ([piece] for piece in session) for session in sessions
    ]
    stretches = []
    left = settings.test_seconds or float("inf")
    for stretch in in_turn(queues):
        if left < (length - TOLERANCE if length else TOLERANCE):
            break
        stretches.append(stretch)
        left -= length or seconds_of(stretch)
    return sorted(Segment(_test_id(stretch, length), tuple(stretch)) for stretch in stretches)


def _test_id(stretch: Sequence[Piece], length: float | None) -> str:
    """A segment is named by its first utterance and the second at which it starts there."""
    utterance, start, _ = stretch[0]
    if length is None and start == utterance.start:
        return utterance.id
    return f"{utterance.id}@{start - utterance.start:.2f}"

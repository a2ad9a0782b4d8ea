"""The text-prompted protocol of Toledano et al.: enrolment, cohort and trials."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

import numpy as np

from scorenorm.corpora.manifest import Utterance, grouped
from scorenorm.corpora.overlap import ROUNDING_SECONDS, same_channel
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.protocols import pooling
from scorenorm.protocols.advice import one_of, require_two_utterances
from scorenorm.protocols.roles import speaker_roles
from scorenorm.protocols.segments import Segment
from scorenorm.protocols.speech import in_turn, without_copies
from scorenorm.protocols.trials import Side, Trials
from scorenorm.seeds import derive_seed, shuffled
from scorenorm.store.notes import Note

MAX_SPEAKERS = 1000  # the number of trials is quadratic in this
_NO_OTHER_SESSION = "there is no other session to test on"


@dataclass(frozen=True)
class PromptedSettings:
    enrol_utterances: int = 6
    cohort_speakers: int = 0
    cohort_models: int = 1
    same_session: bool = False
    speakers: int | None = None
    half: int | None = None
    pool_sessions: bool | None = None


class PromptedDraw(NamedTuple):
    enrol: list[Segment]
    test: list[Segment]
    cohort: list[Segment]
    trials: Trials


class _Candidate:
    """One speaker's usable utterances. Manifest roles, if given, decide the enrolment sessions."""

    def __init__(self, rows: list[Utterance], roles: set[str], settings: PromptedSettings) -> None:
        self.name, self.gender = rows[0].speaker, rows[0].gender
        self.has_role, self.cohort_only = bool(roles), "cohort" in roles
        self._wanted = settings.enrol_utterances
        fixed = "enrol" in roles
        enrols_on = "enrol" if fixed else "cohort" if self.cohort_only else ""
        self.sessions = _sessions(row for row in rows if row.role == enrols_on)
        if not fixed:
            self.sessions.sort(key=lambda session: -len(session))
        self._enrollable = self.sessions if fixed else self.sessions[:1]
        self._pool = bool(settings.pool_sessions)
        first = next(self._pooled(self.sessions), [])
        # Which sessions are pooled depends on the repeat, but their number and sizes do not.
        self._draws_sessions = (
            self._pool and not fixed and len(first) > sum(map(len, self._enrollable))
        )
        taken = first if self._draws_sessions else [r for s in self._enrollable for r in s]
        used = {row.session for row in taken}
        rest = [row for row in rows if row.role != "enrol"]
        self.testable = [row for row in rest if row.role == "test" or row.session not in used]
        self._shares_session = not self.testable and settings.same_session
        self._spare = len(self.testable)
        if self._shares_session:
            self._spare = len(rest) - (0 if fixed else self._wanted)
        if self._shares_session or self._draws_sessions:
            self.testable = rest
        if self._draws_sessions:
            self._enrollable = self.sessions

    def _pooled(self, sessions: Iterable[list[Utterance]]) -> Iterator[list[Utterance]]:
        return pooling.pooled(sessions, lambda group: len(group) >= self._wanted)

    def why_not_enrolled(self) -> str | None:
        if sum(map(len, self._enrollable)) < self._wanted:
            return f"there are fewer than {self._wanted} usable utterances to enrol on"
        return None

    def why_not_tested(self) -> str | None:
        if self._spare > 0:
            return None
        if self._shares_session:
            return "nothing is left to test on"
        return _NO_OTHER_SESSION

    def enrolment(self, *draw: object) -> Segment:
        """A seeded draw, session by session, so that a larger enrolment contains a smaller one."""
        sessions = self._enrollable
        if self._draws_sessions:
            sessions = sorted(sessions, key=lambda s: (-len(s), derive_seed(*draw, s[0].id)))
        rows = {row.id: row for session in sessions for row in session}
        order = [name for s in sessions for name in shuffled((row.id for row in s), *draw)]
        return Segment.of(self.name, (rows[name] for name in order[: self._wanted]))

    def tests(self, enrolment: Segment) -> list[Utterance]:
        """The utterances to test on, given the enrolment that was drawn."""
        enrolled = {piece.utterance.id for piece in enrolment.pieces}
        used = {piece.utterance.session for piece in enrolment.pieces}
        return [
            row
            for row in self.testable
            if row.id not in enrolled
            and (self._shares_session or row.role == "test" or row.session not in used)
        ]

    def session_models(self) -> list[Segment]:
        """A model from the first utterances of each session, or pool of them, that has enough."""
        sessions = [s for s in self.sessions if self._pool or len(s) >= self._wanted]
        return [
            Segment.of(f"{self.name}/{group[0].session}", group[: self._wanted])
            for group in self._pooled(sessions)
        ]


class _Speech(NamedTuple):
    usable: list[list[Utterance]]  # by speaker
    roles: dict[str, set[str]]  # by speaker, from all their rows, usable or not

    def candidates(self, settings: PromptedSettings) -> list[_Candidate]:
        return [_Candidate(rows, self.roles[rows[0].speaker], settings) for rows in self.usable]

    def enrollable(self, settings: PromptedSettings) -> int:
        return sum(not speaker.why_not_enrolled() for speaker in self.candidates(settings))


def draw(
    utterances: Sequence[Utterance],
    settings: PromptedSettings,
    notes: list[Note],
    *,
    seed: int,
    repeat: int,
    pool: Collection[str] | None = None,
    unusable: Collection[str] = (),
) -> PromptedDraw:
    """The cohort and the halves depend on the seed alone; enrolment and impostors on the repeat.

    The utterances whose ids are in `unusable` are never drawn, but their roles still count.
    """
    roles = speaker_roles(utterances)
    rows = [r for r in utterances if r.id not in unusable and "world" not in roles[r.speaker]]
    distinct = _distinct(sorted(rows, key=lambda row: _natural_order(row.id)), notes)
    speech = _Speech(list(grouped(distinct, lambda row: row.speaker).values()), roles)
    require_two_utterances(speech.usable)
    pooled = replace(settings, pool_sessions=True)
    automatic = settings.pool_sessions is None and pooling.one_file_per_session(distinct)
    try:
        drawn = _draw(speech, settings, notes, seed, repeat, pool)
    except ScorenormError:
        if not automatic:
            raise
        drawn = _draw(speech, pooled, notes, seed, repeat, pool)
        pooling.warn_of_pooling()
    else:
        if automatic:
            pooling.warn_of_few_speakers(speech.enrollable(settings), speech.enrollable(pooled))
    return drawn


def _draw(
    speech: _Speech,
    settings: PromptedSettings,
    notes: list[Note],
    seed: int,
    repeat: int,
    pool: Collection[str] | None,
) -> PromptedDraw:
    everyone = _genders_in_turn(speech.candidates(settings), seed, "speakers")
    eligible, left_out = [], []
    for speaker in everyone:
        if why := speaker.why_not_enrolled() or (
            not speaker.cohort_only and speaker.why_not_tested()
        ):
            left_out.append(Note("speaker", speaker.name, why))
        elif pool is None or speaker.name in pool or speaker.cohort_only:
            eligible.append(speaker)

    def remedy() -> str:
        return _remedy(speech, settings, Counter(note.reason for note in left_out))

    given = any("cohort" in roles for roles in speech.roles.values())
    cohort = _cohort(eligible, settings, remedy, seed, given=given)
    in_cohort = {model.speaker for model in cohort}
    rest = [speaker for speaker in everyone if not speaker.cohort_only]
    if settings.half:
        # Halved before the cohort leaves, so that no other setting moves a speaker across.
        rest = sorted(rest, key=lambda speaker: speaker.gender)[settings.half - 1 :: 2]
    rest = [speaker for speaker in rest if speaker.name not in in_cohort]
    chosen = _genders_in_turn(set(rest) & set(eligible), seed, "speakers")[: settings.speakers]
    if len(chosen) < (wanted := settings.speakers or 2):
        raise ScorenormError(
            f"{wanted} speakers are needed for trials, but {len(chosen)} can fill the protocol "
            f"beside a cohort of {len(in_cohort)}. {remedy()}"
        )
    if len(chosen) > MAX_SPEAKERS:
        raise ScorenormError(
            f"{len(chosen):,} speakers would give {len(chosen) * (len(chosen) - 1):,} impostor "
            f"trials. Set `speakers` to {MAX_SPEAKERS} or fewer."
        )
    chosen.sort(key=lambda speaker: _natural_order(speaker.name))
    enrol = [speaker.enrolment(seed, repeat, "enrol") for speaker in chosen]
    tests, trials = _trials(chosen, enrol, seed, repeat)
    if shared := sorted({speaker for speaker, _ in _sessions_used(enrol) & _sessions_used(tests)}):
        warn(
            f"{len(shared)} of {len(chosen)} speakers are tested on a session that they enrolled "
            f"on, by `same_session` or their roles, so these error rates are optimistic: "
            f"{a_few(shared)}."
        )
    notes += left_out
    return PromptedDraw(enrol, tests, cohort, trials)


def _sessions_used(segments: Iterable[Segment]) -> set[tuple[str, str]]:
    return {(s.speaker, piece.utterance.session) for s in segments for piece in s.pieces}


def _cohort(
    eligible: list[_Candidate],
    settings: PromptedSettings,
    remedy: Callable[[], str],
    seed: int,
    *,
    given: bool,
) -> list[Segment]:
    """Every speaker's first model comes before any second one, so small sizes stay diverse.

    If the role `cohort` is `given`, nobody else is a candidate. Otherwise speakers without a role
    come before those with `enrol` or `test` rows.
    """
    each, wanted = settings.cohort_models, settings.cohort_speakers
    models = {
        speaker: [speaker.enrolment(seed, "cohort")] if each == 1 else speaker.session_models()
        for speaker in eligible
        if speaker.cohort_only or not given
    }
    full = grouped((one for one in models if len(models[one]) >= each), lambda one: one.has_role)
    members = [one for key in sorted(full) for one in _genders_in_turn(full[key], seed, "speakers")]
    if len(members) < wanted:
        raise ScorenormError(
            f"{wanted} cohort speakers asked for, but {len(members)}"
            + (" of those with the role `cohort`" if given else "")
            + " can fill the protocol"
            + (f" with {each} sessions to enrol on (`cohort_models`)" if each > 1 else "")
            + f". {remedy()}"
        )
    return [models[member][turn] for turn in range(each) for member in members[:wanted]]


def _trials(
    speakers: Sequence[_Candidate], enrol: Sequence[Segment], seed: int, repeat: int
) -> tuple[list[Segment], Trials]:
    """Every test against its own model, and each model against one test of every other speaker."""
    rows = [row for one, model in zip(speakers, enrol, strict=True) for row in one.tests(model)]
    index = {row.id: at for at, row in enumerate(rows)}

    def impostor(model: _Candidate, other: _Candidate) -> int:
        # Drawing again only where enrolment took the utterance keeps a sweep's trials paired.
        draws = (derive_seed(seed, repeat, model.name, other.name, turn) for turn in count())
        names = (other.testable[number % len(other.testable)].id for number in draws)
        return next(index[name] for name in names if name in index)

    pairs = []
    for at, speaker in enumerate(speakers):
        pairs += [(at, index[row.id], 1) for row in speaker.testable if row.id in index]
        pairs += [(at, impostor(speaker, other), 0) for other in speakers if other is not speaker]
    model, test, target = np.array(pairs).T
    tests = [Segment.of(row.id, [row]) for row in rows]
    return tests, Trials(Side.of(enrol), Side.of(tests), model, test, target.astype(bool))


def _distinct(rows: list[Utterance], notes: list[Note]) -> list[Utterance]:
    """Leave out copies, and rows that overlap an earlier one of their speaker."""
    rows, copies = without_copies(rows)
    notes += copies
    latest: dict[tuple[str, str], list[Utterance]] = {}
    overlapping = set()
    for row in sorted(rows, key=lambda row: row.start):
        key = row.speaker, row.digest
        running = [e for e in latest.get(key, ()) if e.end > row.start + ROUNDING_SECONDS]
        if earlier := next((e for e in running if same_channel(e, row)), None):
            notes.append(Note("utterance", row.id, f"it overlaps {earlier.id!r}"))
            overlapping.add(row.id)
        else:
            latest[key] = [*running, row]
    return [row for row in rows if row.id not in overlapping]


def _sessions(rows: Iterable[Utterance]) -> list[list[Utterance]]:
    sessions = grouped(rows, lambda row: row.session)
    return [sessions[name] for name in sorted(sessions, key=_natural_order)]


def _genders_in_turn(speakers: Iterable[_Candidate], *draw: object) -> list[_Candidate]:
    """A seeded order that takes the genders in turn."""
    named = {speaker.name: speaker for speaker in speakers}
    genders = grouped((named[name] for name in shuffled(named, *draw)), lambda one: one.gender)
    return list(in_turn(genders[gender] for gender in sorted(genders, key=lambda g: g or "~")))


def _natural_order(name: str) -> tuple[str, str]:
    """Sorts session 2 before session 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name), name


def _remedy(speech: _Speech, settings: PromptedSettings, reasons: Counter[str]) -> str:
    causes = "".join(f"For {number}, {why}. " for why, number in reasons.most_common())
    with_pooling = speech.enrollable(replace(settings, pool_sessions=True))
    pooling_helps = with_pooling > speech.enrollable(settings) or settings.cohort_models > 1
    remedies = {
        "lower `enrol_utterances`": settings.enrol_utterances > 1
        and (reasons.keys() - {_NO_OTHER_SESSION} or settings.cohort_models > 1),
        "lower `cohort_speakers`": settings.cohort_speakers,
        "lower `cohort_models`": settings.cohort_models > 1,
        "lower `speakers`": (settings.speakers or 2) > 2,
        "set `pool_sessions: true`": pooling_helps and not settings.pool_sessions,
        "set `same_session: true`": _NO_OTHER_SESSION in reasons and not settings.same_session,
        "add speakers": True,
    }
    return causes + one_of(remedies)

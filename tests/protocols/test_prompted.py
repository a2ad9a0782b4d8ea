from collections import Counter

import pytest

from scorenorm.corpora.lexicon import Lexicon
from scorenorm.corpora.manifest import PhoneLabel, Utterance
from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.protocols.prompted import PromptedSettings, draw
from scorenorm.protocols.prompts import pronounce_all


def rows_of(speaker, sessions, role="", gender="m"):
    return [
        Utterance(name, speaker, str(session), name, gender, end=3, role=role, digest=name)
        for session, size in sessions.items()
        for name in (f"{role}/{speaker}/{session}/{number}" for number in range(size))
    ]


def yoho(speakers):
    parts = {"enrol": dict.fromkeys(range(1, 5), 24), "test": dict.fromkeys(range(5, 15), 4)}
    return [
        row
        for number in range(speakers)
        for role, sessions in parts.items()
        for row in rows_of(str(101 + number), sessions, role, "m" if number % 4 else "f")
    ]


def readers(speakers, sessions):
    return [r for n in range(speakers) for r in rows_of(f"s{n}", sessions, gender="fm"[n % 2])]


def drawn(rows, notes=None, seed=0, repeat=0, **settings):
    return draw(
        rows, PromptedSettings(**settings), [] if notes is None else notes, seed=seed, repeat=repeat
    )


def ids(segment):
    return {piece.utterance.id for piece in segment.pieces}


def sessions(segment):
    return {piece.utterance.session for piece in segment.pieces}


def pairs(result):
    trials = result.trials
    both = zip(trials.model, trials.test, strict=True)
    return {(trials.models.ids[model], trials.tests.ids[test]) for model, test in both}


@pytest.mark.parametrize(("cohort", "counts"), [(0, (5520, 18906)), (20, (4720, 13806))])
def test_yoho_gives_the_papers_trials(cohort, counts):
    result = drawn(yoho(138), cohort_speakers=cohort)
    trials = result.trials
    assert (trials.target.sum(), (~trials.target).sum()) == counts
    met = Counter(
        (trials.models.speakers[model], trials.tests.speakers[test], target)
        for model, test, target in zip(trials.model, trials.test, trials.target, strict=True)
    )
    assert {(a == b, bool(target), n) for (a, b, target), n in met.items()} == {
        (True, True, 40),
        (False, False, 1),
    }
    assert [model.gender for model in result.cohort] == ["f", "m"] * (cohort // 2)
    assert not {model.speaker for model in result.cohort} & set(trials.tests.speakers)


def test_more_enrolment_keeps_the_trials_and_holds_the_less():
    few, session, every = (
        drawn(yoho(8), enrol_utterances=n, cohort_speakers=2) for n in (6, 24, 96)
    )
    assert pairs(few) == pairs(session) == pairs(every)
    assert ids(few.enrol[0]) < ids(session.enrol[0]) < ids(every.enrol[0])
    assert [len(ids(result.enrol[0])) for result in (few, session, every)] == [6, 24, 96]
    assert all(sessions(model) == {"1"} for model in few.enrol + session.enrol + few.cohort)


def test_four_cohort_models_come_from_four_sessions():
    cohort = drawn(yoho(8), cohort_speakers=4, cohort_models=4).cohort
    assert [sessions(model) for model in cohort] == [{n} for n in "1234" for _ in range(4)]
    assert [model.gender for model in cohort] == ["f", "m"] * 8
    assert len({model.id for model in cohort}) == 16
    assert ids(cohort[0]) == {f"enrol/{cohort[0].speaker}/1/{n}" for n in range(6)}


def test_repeats_keep_the_cohort_and_row_order_changes_nothing():
    rows = readers(10, {"a": 4, "b": 12})
    first, second = (drawn(rows, repeat=repeat, cohort_speakers=4) for repeat in (0, 1))
    assert first.cohort == second.cohort
    assert first.enrol != second.enrol and pairs(first) != pairs(second)
    assert drawn(rows[::-1], cohort_speakers=4)[:3] == first[:3]
    assert all(sessions(model) == {"b"} for model in first.enrol)
    assert all(sessions(test) == {"a"} for test in first.test)


def test_one_session_needs_same_session_which_warns():
    rows = readers(6, {"a": 12})
    with pytest.raises(ScorenormError, match=r"For 6, there is no other session.*same_session"):
        drawn(rows)
    with pytest.warns(ScorenormWarning, match="optimistic"):
        less, more = (drawn(rows, same_session=True, enrol_utterances=n) for n in (3, 6))
    tests = {test.id for test in more.test}
    assert len(tests) == 36 and not any(ids(model) & tests for model in more.enrol)
    assert {pair for pair in pairs(less) if pair[1] in tests} <= pairs(more)


def test_halves_share_the_cohort_and_no_other_speaker():
    rows = readers(16, {"a": 2, "b": 6})
    one, two = (drawn(rows, cohort_speakers=4, half=half, repeat=half) for half in (1, 2))
    assert one.cohort == two.cohort
    assert len({model.speaker for model in one.enrol + two.enrol + one.cohort}) == 16
    assert Counter(model.gender for model in one.enrol) == {"f": 3, "m": 3}
    assert len(drawn(rows, speakers=5).enrol) == 5


@pytest.mark.parametrize("cohort", [1, 2, 3, 6])
def test_halves_stay_apart_whatever_their_cohorts(cohort):
    rows = readers(16, {"a": 2, "b": 6})
    one, two = drawn(rows, half=1), drawn(rows, half=2, cohort_speakers=cohort)
    assert not {model.speaker for model in one.enrol} & {model.speaker for model in two.enrol}


@pytest.mark.parametrize("role", ["enrol", ""])
def test_roles_that_test_on_the_enrolment_session_warn(role):
    rows = readers(2, {"a": 2, "b": 6}) + rows_of("x", {1: 6}, role) + rows_of("x", {1: 2}, "test")
    with pytest.warns(ScorenormWarning, match="1 of 3 speakers .* optimistic: 'x'"):
        drawn(rows)


def test_a_speaker_given_to_both_cohort_and_evaluation_is_refused():
    rows = yoho(3) + rows_of("102", {20: 6}, "cohort")
    with pytest.raises(ScorenormError, match="'102' would be in both the cohort and"):
        drawn(rows)


def test_the_manifest_may_fix_the_cohort():
    rows = (
        readers(3, {"a": 2, "b": 6})
        + rows_of("x", {1: 6}, "cohort")
        + rows_of("y", {1: 6}, "cohort")
    )
    assert {model.speaker for model in drawn(rows, cohort_speakers=2).cohort} == {"x", "y"}
    with pytest.raises(ScorenormError, match="3 cohort speakers asked for, but 2"):
        drawn(rows, cohort_speakers=3)


def speakers_in(segments):
    return {segment.speaker for segment in segments}


def test_a_given_cohort_whose_files_are_its_sessions_is_pooled_or_refused():
    files = dict.fromkeys(range(6), 1)
    rows = [row for name in "xy" for row in rows_of(name, files, "cohort")]
    for name in "abcd":
        rows += rows_of(name, files, "enrol") + rows_of(name, {6: 1, 7: 1}, "test")
    with pytest.warns(ScorenormWarning, match="Each file counts as a session"):
        result = drawn(rows, cohort_speakers=2)
    assert (speakers_in(result.cohort), speakers_in(result.enrol)) == (set("xy"), set("abcd"))
    with pytest.raises(ScorenormError, match=r"0 of those with the role `cohort`.*pool_sessions"):
        drawn(rows, cohort_speakers=2, pool_sessions=False)


def test_other_rows_never_stand_in_for_unusable_ones_with_a_role():
    given = rows_of("x", {1: 6}, "cohort") + rows_of("y", {1: 6}, "enrol")
    spare = [row for name in "xy" for row in rows_of(name, {2: 9, 3: 2})]
    rows, unusable = readers(4, {"a": 2, "b": 6}) + given + spare, {row.id for row in given}
    options = {"seed": 0, "repeat": 0, "unusable": unusable}
    result = draw(rows, PromptedSettings(), [], **options)
    assert speakers_in(result.enrol) == {"s0", "s1", "s2", "s3"}
    with pytest.raises(ScorenormError, match="0 of those with the role `cohort`"):
        draw(rows[: -len(spare)], PromptedSettings(cohort_speakers=1), [], **options)
    (member,) = drawn(rows, cohort_speakers=1).cohort
    assert ids(member) == {row.id for row in given[:6]}


def test_a_world_speaker_is_never_evaluated():
    rows = readers(3, {"a": 2, "b": 6}) + rows_of("s0", {"c": 1}, "world")
    assert speakers_in(drawn(rows).enrol) == {"s1", "s2"}
    with pytest.raises(ScorenormError, match="'s0' would be in both the evaluation and the world"):
        drawn(rows + rows_of("s0", {"d": 1}, "test"))


def test_the_cohort_takes_speakers_without_a_role_first():
    result = drawn(yoho(6) + readers(2, {"a": 2, "b": 6}), cohort_speakers=2)
    assert speakers_in(result.cohort) == {"s0", "s1"} and len(result.enrol) == 6


def test_short_speakers_and_shared_audio_are_left_out_by_name():
    rows = readers(3, {"a": 3, "b": 7}) + rows_of("brief", {1: 5, 2: 5})
    rows += [
        rows[3]._replace(id="copy", session="a"),
        rows[4]._replace(id="overlap", session="a", start=2, end=5),
        rows[5]._replace(id="sequel", session="a", start=3, end=6),
        rows[0]._replace(id="stolen", speaker="s1"),
    ]
    notes = []
    tests = {test.id for test in drawn(rows, notes).test}
    gone = {"copy", "overlap", "stolen", rows[0].id}
    assert {note.name for note in notes} == {"brief", *gone}
    assert "sequel" in tests and not gone & tests


def test_utterances_that_cannot_be_aligned_are_left_out_by_name():
    texts = {"fine": ("go", 1), "odd": ("go zzyzxq", 1), "brief": ("62-31-53", 0.03)}
    texts |= {"blank": ("", 1), "endless": ("go", 600)}
    rows = [Utterance(name, "s", "1", name, text=t, end=end) for name, (t, end) in texts.items()]
    notes = []
    assert pronounce_all(rows, Lexicon(), notes) == {"fine": [("G", "OW")]}
    for note, cause in zip(notes, ["zzyzxq", "too short", "no transcript", "longer"], strict=True):
        assert cause in note.reason
    assert [note.name for note in notes] == list(texts)[1:]


def test_phone_labels_replace_the_text_only_when_asked():
    labels = (PhoneLabel(0, 1, "N"), PhoneLabel(1, 2, "SIL"), PhoneLabel(2, 3, "OW"))
    rows = [Utterance("u", "s", "1", "u", text="go", end=3, phones=labels)]
    assert pronounce_all(rows, Lexicon(), [], labels=True) == {"u": [("N",), ("OW",)]}
    assert pronounce_all(rows, Lexicon(), []) == {"u": [("G", "OW")]}

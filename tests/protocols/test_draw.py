from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorenorm.corpora.manifest import Utterance
from scorenorm.corpora.overlap import shared_speakers
from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.protocols.draw import DrawSettings, all_pairs, draw_speakers, follow_roles
from scorenorm.protocols.speech import by_speaker, cut, seconds_of, whole, without_copies
from scorenorm.protocols.world import cohort_segments, set_aside, world_segments


def row(speaker, session, take=0, seconds=7.0, **fields):
    name = f"{speaker}-{session}-{take}"
    fields = {"gender": speaker[0], "digest": name, "end": seconds} | fields
    return Utterance(name, speaker, session, f"{name}.wav", **fields)


def corpus(women=6, men=10):
    """Each speaker has 28 s in session a, and 14 s in each of b and c."""
    speakers = [f"f{n}" for n in range(women)] + [f"m{n}" for n in range(men)]
    takes = {"a": 4, "b": 2, "c": 2}
    return [
        row(s, session, n) for s in speakers for session in takes for n in range(takes[session])
    ]


SETTINGS = DrawSettings(
    True, enrolled=8, unknown=5, enrol_seconds=20, test_seconds=20, segment_seconds=5
)


def test_speakers_enrol_on_their_longest_session_and_test_on_the_others():
    drawn = draw_speakers(whole(corpus()), SETTINGS, 0)
    assert Counter(model.gender for model in drawn.models) == {"f": 4, "m": 4}
    assert [model.seconds for model in drawn.models] == [20] * 8
    assert {p.utterance.session for model in drawn.models for p in model.pieces} == {"a"}
    assert list(Counter(test.speaker for test in drawn.tests).values()) == [4] * 13
    assert len({test.id for test in drawn.tests}) == 52
    enrolled = {model.speaker for model in drawn.models}
    for test in drawn.tests:
        (session,) = {piece.utterance.session for piece in test.pieces}
        assert test.seconds == 5
        assert session != "a" or test.speaker not in enrolled
    assert [note.reason for note in drawn.left_out] == ["not drawn"] * 3


def test_the_seed_decides_the_draw_and_the_segment_length_does_not():
    pieces = whole(corpus())
    whole_tests = DrawSettings(**vars(SETTINGS) | {"segment_seconds": None})
    assert (
        draw_speakers(pieces, SETTINGS, 0).speakers
        == draw_speakers(pieces, whole_tests, 0).speakers
    )
    assert draw_speakers(pieces, SETTINGS, 0).models != draw_speakers(pieces, SETTINGS, 1).models
    assert {test.seconds for test in draw_speakers(pieces, whole_tests, 0).tests} == {7}


@given(st.lists(st.floats(0.01, 30), max_size=12), st.floats(0.1, 20))
def test_cutting_uses_no_second_twice_and_drops_less_than_a_segment(lengths, seconds):
    pieces = whole(row("f0", "a", take, length) for take, length in enumerate(lengths))
    stretches = list(cut(pieces, seconds))
    assert all(seconds_of(each) == pytest.approx(seconds, abs=0.002) for each in stretches)
    assert -1e-6 < sum(lengths) - sum(map(seconds_of, stretches)) < seconds + 0.02
    spans = [piece for stretch in stretches for piece in stretch]
    for one, other in zip(spans, spans[1:], strict=False):  # noqa: RUF007
        assert one.utterance != other.utterance or one.end == other.start


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"enrolled": 17}, "17 enrolled speakers asked for, but only 16 of 16 have 20 s"),
        ({"enrol_seconds": 29}, "only 0 of 16 have 29 s in one session and 20 s in others"),
        ({"unknown": 9}, "9 unknown speakers are needed, but beside the 8 enrolled only 8"),
    ],
)
def test_an_unfillable_protocol_gives_both_numbers(change, message):
    with pytest.raises(ScorenormError, match=message):
        draw_speakers(whole(corpus()), DrawSettings(**vars(SETTINGS) | change), 0)


def test_verification_pairs_every_model_with_every_test():
    drawn = draw_speakers(whole(corpus(1, 2)), DrawSettings(False), 0)
    trials = all_pairs(drawn.models, drawn.tests, open_set=False)
    assert (len(trials.target), trials.target.sum()) == (3 * 12, 12)
    for model, test, target in zip(trials.model, trials.test, trials.target, strict=True):
        assert target == (trials.models.speakers[model] == trials.tests.speakers[test])


def test_audio_shared_with_enrolment_is_removed_from_a_draw_and_refused_in_a_given_split():
    repeated = row("f0", "b", 9, start=1.0, end=5.0, digest="f0-a-0")
    drawn = draw_speakers(whole([*corpus(1, 1), repeated]), DrawSettings(False), 0)
    assert repeated.id not in [test.id for test in drawn.tests]
    assert [note.name for note in drawn.left_out] == [repeated.id]
    with pytest.raises(ScorenormError, match="share audio with enrolment: 'f0-b-9' with 'f0-a-0'"):
        follow_roles(
            whole([row("f0", "a"), row("m0", "a")]), whole([repeated]), DrawSettings(False), 0
        )


def test_roles_fix_the_watchlist_and_warn_of_a_shared_session():
    enrol = whole([row("f0", "a"), row("m0", "a")])
    test = whole([row("f0", "a", 1), row("m1", "b")])
    with pytest.warns(ScorenormWarning, match="optimistic"):
        drawn = follow_roles(enrol, test, DrawSettings(True), 0)
    assert [model.id for model in drawn.models] == ["f0", "m0"]
    assert [test.id for test in drawn.tests] == ["f0-a-1", "m1-b-0"]


def test_a_copy_is_dropped_and_one_under_two_names_takes_its_original_along():
    rows = [row("f0", "a", digest="x"), row("f0", "b", digest="x")]
    rows += [row("f1", "a", digest="y"), row("f2", "a", digest="y")]
    kept, notes = without_copies(rows)
    assert kept == rows[:1]
    assert [note.name for note in notes] == [each.id for each in rows[1:]]


def test_world_cohort_and_evaluation_share_no_speaker():
    outsiders = set_aside({"": whole(corpus())}, {"f0", "m0"}, 4, seed=0)
    assert Counter(name[0] for name in outsiders.cohort) == {"f": 2, "m": 2}
    assert len({"f0", "m0", *outsiders.world, *outsiders.cohort}) == 16 == 6 + len(outsiders.world)
    assert [each.seconds for each in cohort_segments(outsiders.cohort, seconds=30)] == [30] * 4
    with pytest.raises(ScorenormError, match="'f0' would be in two of"):
        set_aside({"world": whole(corpus())}, {"f0"}, 0, seed=0)


def test_a_cap_on_hours_gives_what_one_speaker_lacks_to_the_others():
    speech = by_speaker(whole([row("f0", "a", 0, 2), row("f1", "a", 0, 50), row("m0", "a", 0, 90)]))
    segments = world_segments(speech, speakers=None, hours=36 / 3600)
    assert [each.seconds for each in segments] == pytest.approx([2, 17, 17])
    transcribed = world_segments(speech, speakers=None, hours=36 / 3600, uncut=True)
    assert [each.seconds for each in transcribed] == [2, 50, 90]


def test_a_world_speaker_is_found_under_another_name_by_their_audio():
    world = [row("f7", "a", digest="f0-a-0"), row("m0", "z"), row("m9", "a")]
    assert shared_speakers(world, corpus(1, 1), by_name=True) == ["f7", "m0"]
    assert shared_speakers(world, corpus(1, 1), by_name=False) == ["f7"]
    shouted = [row._replace(speaker=row.speaker.upper()) for row in world]
    assert shared_speakers(shouted, corpus(1, 1), by_name=True) == ["F7", "M0"]

"""Corpora whose sessions are too short for a model or a test."""

import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorenorm.corpora.manifest import Utterance
from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.protocols.draw import DrawSettings, draw_speakers
from scorenorm.protocols.prompted import PromptedSettings, draw
from scorenorm.protocols.speech import whole


def corpus(sizes, speakers=6, seconds=4.0, prefix="s"):
    """Each speaker has sessions of `sizes` files."""
    return [
        Utterance(name, f"{prefix}{speaker}", str(session), name, end=seconds, digest=name)
        for speaker in range(speakers)
        for session, size in enumerate(sizes)
        for name in (f"{prefix}{speaker}-{session}-{take}" for take in range(size))
    ]


def sessions(segments):
    return {(each.speaker, piece.utterance.session) for each in segments for piece in each.pieces}


def prompted(rows, repeat=0, notes=None, **settings):
    notes = [] if notes is None else notes
    return draw(rows, PromptedSettings(**settings), notes, seed=0, repeat=repeat)


@pytest.mark.parametrize("open_set", [False, True])
def test_files_are_pooled_for_a_model(open_set):
    with pytest.warns(ScorenormWarning, match="enrolment pools several"):
        drawn = draw_speakers(whole(corpus([1] * 8)), DrawSettings(open_set, enrol_seconds=10), 0)
    assert [model.seconds for model in drawn.models] == [10] * (3 if open_set else 6)
    assert len(drawn.tests) == (3 * 5 + 3 * 8 if open_set else 6 * 5)  # 10 s use up three files
    assert not sessions(drawn.models) & sessions(drawn.tests)


def test_files_are_joined_for_a_test():
    with pytest.warns(ScorenormWarning, match="a test joins several"):
        drawn = draw_speakers(whole(corpus([1] * 8)), DrawSettings(False, segment_seconds=10), 0)
    assert [test.seconds for test in drawn.tests] == [10] * 6 * 2  # of 28 s each
    assert not sessions(drawn.models) & sessions(drawn.tests)


def test_files_are_pooled_for_prompted_models_and_cohorts():
    notes = []
    with pytest.warns(ScorenormWarning, match="enrolment pools several"):
        first, second = (
            prompted(corpus([1] * 14), repeat, notes, cohort_speakers=2, cohort_models=2)
            for repeat in (0, 1)
        )
    assert not notes
    assert [len(model.pieces) for model in first.enrol + first.cohort] == [6] * 8
    assert len(sessions(first.cohort)) == 2 * 12
    assert (first.trials.target.sum(), len(first.trials.target)) == (4 * 8, 4 * 8 + 4 * 3)
    assert first.enrol != second.enrol and first.cohort == second.cohort


@given(st.lists(st.integers(1, 5), min_size=1, max_size=7), st.integers(1, 9), st.integers(0, 3))
def test_no_pooled_session_is_tested(sizes, wanted, repeat):
    ordered = sorted(sizes, reverse=True)
    spare = [sum(ordered[n:]) for n in range(len(sizes)) if sum(ordered[:n]) >= wanted]
    rows = corpus(sizes, speakers=2)
    settings = DrawSettings(False, enrol_seconds=4 * wanted, pool_sessions=True)
    for split in (
        lambda: prompted(rows, repeat, enrol_utterances=wanted, pool_sessions=True),
        lambda: draw_speakers(whole(rows), settings, repeat),
    ):
        if not spare:
            with pytest.raises(ScorenormError):
                split()
            continue
        models, tests, *_ = split()
        assert [model.seconds for model in models] == [4 * wanted] * 2
        assert len(tests) == 2 * spare[0]
        assert not sessions(models) & sessions(tests)


def test_a_protocol_that_single_sessions_fill_is_not_pooled():
    rows = corpus([1] * 8) + corpus([1] * 2, speakers=2, seconds=12, prefix="long")
    with pytest.warns(ScorenormWarning, match="Only 2 speakers .*`pool_sessions: true`.* 8 could"):
        drawn = draw_speakers(whole(rows), DrawSettings(False, enrol_seconds=10), 0)
    assert drawn.speakers == ["long0", "long1"]
    with warnings.catch_warnings(action="error"):
        asked = draw_speakers(whole(rows), DrawSettings(False, None, None, 10, None, None, True), 0)
    assert len(asked.speakers) == 8


def test_pooling_can_be_forbidden():
    with pytest.raises(ScorenormError, match="fewer than 6 usable"):
        prompted(corpus([1] * 8), pool_sessions=False)


def outcome(task, rows, settings):
    """The error message, or None if the protocol is filled."""
    try:
        with warnings.catch_warnings(action="ignore"):
            if task == "prompted":
                prompted(rows, **settings)
            else:
                draw_speakers(whole(rows), DrawSettings(task == "open_set", **settings), 0)
    except ScorenormError as error:
        return str(error)


@pytest.mark.parametrize(
    ("task", "sizes", "settings", "remedies"),
    [
        ("verification", [2] * 4, {"enrol_seconds": 9}, {"enrol_seconds": 8, "pool_sessions": 1}),
        ("verification", [1] * 3, {"enrol_seconds": 9}, {"enrol_seconds": 8}),
        ("verification", [2, 2], {"test_seconds": 9}, {"test_seconds": 8}),
        ("verification", [2, 2], {"enrolled": 7}, {"enrolled": 6}),
        ("open_set", [2] * 4, {"segment_seconds": 9}, {"segment_seconds": 8, "pool_sessions": 1}),
        ("open_set", [2, 2], {"enrolled": 4, "unknown": 3}, {"enrolled": 3, "unknown": 2}),
        ("open_set", [2, 2], {"unknown": 5}, {"unknown": 4}),
        ("prompted", [4] * 3, {}, {"enrol_utterances": 4, "pool_sessions": 1}),
        ("prompted", [8], {}, {"same_session": 1}),
        ("prompted", [1] * 5, {"same_session": True}, {"enrol_utterances": 4}),
        ("prompted", [6], {"same_session": True}, {"enrol_utterances": 5}),
        ("prompted", [6, 6], {"cohort_speakers": 5}, {"cohort_speakers": 4}),
        ("open_set", [2, 2], {"enrolled": 6}, {"enrolled": 5}),
        ("prompted", [6, 6], {"speakers": 7}, {"speakers": 6}),
    ],
)
def test_each_setting_that_is_advised_works(task, sizes, settings, remedies):
    rows = corpus(sizes)
    advised = {
        word.removesuffix(": true") for word in outcome(task, rows, settings).split("`")[1::2]
    }
    assert advised == remedies.keys()
    for key, value in remedies.items():
        assert outcome(task, rows, settings | {key: value}) is None


def test_the_advice_on_too_many_cohort_models_works():
    rows, settings = corpus([6, 6]), {"cohort_speakers": 2, "cohort_models": 3}
    assert "lower `cohort_models`" in outcome("prompted", rows, settings).lower()
    assert outcome("prompted", rows, settings | {"cohort_models": 2}) is None

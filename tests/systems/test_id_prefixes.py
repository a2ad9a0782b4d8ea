"""Ids in the layouts of real corpora. `{s}` is the speaker, and `{t}` the take."""

from itertools import combinations

import numpy as np
import pytest

from scorenorm.protocols.trials import Side, Trials
from scorenorm.systems.id_prefixes import prefix_leak

EVALUATED, OTHERS = range(10, 22), range(30, 40)


def ids(layout, speakers, takes):
    """Each id's speaker. Languages are one of two, or one of six."""
    return {
        layout.format(s=s, t=t, two=("en", "fr")[s % 2], six="abcdef"[s % 6]): s
        for s in speakers
        for t in takes
    }


def side(names, speakers=()):
    return Side(list(names), list(speakers), [], [], [])


def pairs_of(evaluated):
    model, test = np.array(list(combinations(range(len(evaluated)), 2))).T
    speakers = np.array(list(evaluated.values()))
    return Trials(side(evaluated), side(evaluated), model, test, speakers[model] == speakers[test])


def unlabelled(evaluated):
    trials = pairs_of(evaluated)
    return Trials(trials.models, trials.tests, trials.model, trials.test, trials.target & False)


def open_set_of(evaluated):
    """Speakers from 18 on are strangers. Models have names of their own."""
    first = {s: name for name, s in reversed(evaluated.items()) if s < 18}
    tests = {name: s for name, s in evaluated.items() if name not in first.values()}
    models = side(f"model{s}" for s in first)
    models.utterances.update({f"model{s}": [name] for s, name in first.items()})
    targets = [(list(first).index(s), t) for t, s in enumerate(tests.values()) if s in first]
    model, test = np.array(targets).T
    probes = side(tests, (f"person {s}" for s in tests.values()))
    return Trials(models, probes, model, test, np.ones(len(test), bool), open_set=True)


def leak(make_trials, evaluated, outside, speakers):
    ours = ids(evaluated, EVALUATED, range(3))
    return prefix_leak("A cohort", ids(outside, speakers, range(3, 5)), ours, make_trials(ours))


LAYOUTS = [
    ("id{s}/{t}/1.wav", "id{s}/{t}/1.wav", "id20"),
    ("test/wav/id{s}/{t}.wav", "/dev/id{s}/{t}.wav", "id20"),
    ("id{s}/{t}/1.wav", "id{s}", "id20"),
    ("id{s}-{t}-1", "id{s}", "id20"),
    ("spk_{s}_{t}", "spk_{s}", "spk_20"),
    ("{two}/{s}/{t}.wav", "{two}/{s}/{t}.wav", "en/20"),
    ("/data/en/{s}/{t}.wav", "/data/{two}/{s}/{t}.wav", "en/20"),
    ("{s}-{t}-0001", "{s}-{t}-0001", "20"),
    ("vox-id{s}-{t}", "vox-id{s}-{t}", "vox-id20"),
]


@pytest.mark.parametrize("trials", [pairs_of, open_set_of, unlabelled])
@pytest.mark.parametrize(("evaluated", "outside", "speaker"), LAYOUTS)
def test_one_shared_speaker_is_named(trials, evaluated, outside, speaker):
    assert leak(trials, evaluated, outside, OTHERS) is None
    assert f": {speaker!r}." in leak(trials, evaluated, outside, [20, *OTHERS])


@pytest.mark.parametrize("trials", [pairs_of, open_set_of, unlabelled])
@pytest.mark.parametrize(
    ("evaluated", "outside"),
    [
        ("wav/{s}x{t}.wav", "wav/{s}x{t}.wav"),
        ("{two}/{s}x{t}.wav", "{two}/{s}x{t}.wav"),
        ("{two}-{s}x{t}", "{two}_{s}x{t}"),
        ("utt-{s}x{t}", "utt"),
        ("id{s}0/{t}.wav", "id{s}"),
    ],
)
def test_a_corpus_or_a_language_is_no_speaker(trials, evaluated, outside):
    assert leak(trials, evaluated, outside, [20, *OTHERS]) is None


@pytest.mark.parametrize("trials", [pairs_of, open_set_of])
@pytest.mark.parametrize("layout", ["{six}/{s}x{t}.wav", "cen{six}-{s}x{t}-b"])
def test_labels_show_that_many_languages_or_prompts_are_no_speakers(trials, layout):
    assert leak(trials, layout, layout, OTHERS) is None
    assert ": 'c/20'." in leak(trials, *["{six}/{s}_{t}.wav"] * 2, [20, *OTHERS])


def test_numbering_that_restarts_in_each_corpus_is_no_overlap():
    assert leak(pairs_of, "eval-{s}-{t}", "train-{s}-{t}", EVALUATED) is None


def test_a_prefix_of_several_strangers_is_no_speaker():
    evaluated = ids("s{s}-{t}", range(10, 18), range(3)) | ids("imp-{s}x{t}", [20, 21], range(3))
    assert prefix_leak("A cohort", ["imp-30x0"], evaluated, open_set_of(evaluated)) is None


def test_without_labels_a_speakers_file_shows_that_prefixes_are_prompts():
    def with_speakers(evaluated):
        trials = unlabelled(evaluated)
        trials.tests.speakers.extend(f"person {s}" for s in evaluated.values())
        return trials

    layout = "cen{six}-{s}x{t}-b"
    assert "a speakers file will show it" in leak(unlabelled, layout, layout, OTHERS)
    assert leak(with_speakers, layout, layout, OTHERS) is None


@pytest.mark.parametrize("trials", [pairs_of, open_set_of, unlabelled])
def test_a_running_number_is_no_speaker(trials):
    ours = {f"test/{number}_x.wav": 10 + number // 3 for number in range(36)}
    theirs = [f"cohort/{number}_x.wav" for number in range(50)]
    assert prefix_leak("A cohort", theirs, ours, trials(ours)) is None

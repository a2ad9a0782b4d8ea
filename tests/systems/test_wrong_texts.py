"""The prompted benchmark's wrong texts, its text score, and the joint decision."""

from dataclasses import replace

import numpy as np
import pytest
from phone_models import as_hmmlearn, random_models, random_words, speak
from scipy.special import logsumexp
from scipy.stats import norm

from scorenorm.errors import ScorenormError
from scorenorm.evaluation.text_rule import TextRule
from scorenorm.models.hmm.sentence import Sentence
from scorenorm.norms.texts import INDEPENDENT, TEXT_METHODS, TextScores, text_score
from scorenorm.pipeline.config.check import check_config
from scorenorm.protocols.wrong_texts import WrongTexts
from scorenorm.systems.hmm.system import Hmms, Spoken

from networks import filterbank_model


def fits_by_brute_force(models, frames, words):
    """Each speech frame's position and fit, on hmmlearn's best path."""
    sentence = Sentence.of(words)
    hmm = as_hmmlearn(models, sentence)
    path = hmm.decode(frames.astype(float))[1]
    densities = norm.logpdf(frames[:, None, None], models.means, np.sqrt(models.variances))
    emissions = logsumexp(densities.sum(axis=3) + np.log(models.weights), axis=2)
    fits = emissions[np.arange(len(path)), sentence.states[path]] - emissions.max(axis=1)
    return path[sentence.speech[path]], fits[sentence.speech[path]].clip(-10)


@pytest.mark.parametrize("method", TEXT_METHODS)
def test_the_text_score_equals_a_calculation_frame_by_frame(method):
    rng = np.random.default_rng(0)
    phones, words = random_models(rng), random_words(rng)
    shifts = [{"shifts": rng.normal(0, 0.2, phones.means.shape)} for _ in range(4)]
    frames = speak(rng, phones, [*words, *random_words(rng, 1)])[0].frames  # so some fit badly
    units = []
    for each in shifts:
        models = replace(phones, means=phones.means + each["shifts"])
        positions, fits = fits_by_brute_force(models, frames, words)
        unit = positions // (3 if method.endswith("phone") else 1)
        units.append([fits[unit == each].mean() for each in np.unique(unit)])
        lengths = np.unique(unit, return_counts=True)[1]
    *cohort, expected = np.array(units)
    if method.startswith("tnorm"):
        spread = np.std(cohort, axis=0)
        floor = np.median(spread[spread > 1e-4]) / 10
        expected = (expected - np.mean(cohort, axis=0)) / np.maximum(spread, floor)
    system = Hmms(phones, {"adaptation": "map"}, {"": words}.get, shifts, members=3)
    (_, fit), _ = system.text_fits(Spoken("x", frames, ""), np.array([0]), TEXT_METHODS[method])
    assert fit == pytest.approx(np.average(expected, weights=lengths**0.5), abs=2e-3)


@pytest.mark.parametrize("place", ["before", "after", "both"])
def test_extra_speech_scores_below_a_wrong_text(place):
    rng = np.random.default_rng(1)
    phones = random_models(rng, dimensions=12)
    texts = {name: random_words(rng, 4) for name in ("said", "other")}
    system = Hmms(phones, {"adaptation": "map"}, texts.get)

    def score(text, *parts):
        frames = np.vstack([utterance.frames for utterance, _ in parts])
        fits = system.text_fits(Spoken("x", frames, text), np.empty(0, int), INDEPENDENT)
        return text_score(*fits, allowance=0.15)[0]

    said, more = speak(rng, phones, texts["said"]), speak(rng, phones, random_words(rng, 8))
    parts = [more] * (place != "after") + [said] + [more] * (place != "before")
    assert score("said", *parts) < score("other", said) < score("said", said) - 5


def test_wrong_texts_are_as_long_as_the_right_one_and_sound_different():
    one, two, too, three = ("W", "AH", "N"), ("T", "UW"), ("T", "UW"), ("TH", "R", "IY")
    texts = {
        "1 2": [one, two],
        "1 too": [one, too],
        "3 1": [three, one],
        "2 2 3": [two, two, three],
    }
    wrong = WrongTexts(texts, seed=0)
    for name in map(str, range(30)):
        assert wrong.both(name, [one, two], 99)[0] == [three, one]
        for said in texts.values():
            text, word = wrong.both(name, said, 99)
            assert len(text) == len(said) and text != said
            assert sum(a != b for a, b in zip(word, said, strict=True)) == 1
    assert wrong.both("x", [two], frames=8) == []  # the other words need nine
    assert WrongTexts({"2": [two]}, 0).both("x", [two], 99) == []


def test_the_rule_takes_the_best_method_from_the_trials_that_it_may_see():
    wrong = np.arange(199.0)
    first = np.hstack([[wrong + 100, wrong, wrong], [wrong - 100, wrong, wrong]])
    texts = TextScores(first, 0 * first, 0 * first, {"second": first[[1, 0, 0]], "first": first})
    rule = TextRule.fit(texts, np.arange(199), 0.01)
    assert (rule.method, (wrong >= rule.threshold).sum()) == ("first", 1)
    assert TextRule.fit(texts, np.arange(199, 398), 0.01).method == "second"
    apart = np.array([wrong + 400, wrong, wrong])
    rule = TextRule.fit(TextScores(apart, 0 * apart, 0 * apart, {"": apart}), np.arange(199), 0.01)
    assert rule.threshold == pytest.approx((197 + 401) / 2)


@pytest.mark.parametrize(("needed", "allowed"), [(0, 0.15), (0.2, 0.2), (3, 0.35)])
def test_the_allowance_for_extra_sound_follows_the_right_texts_within_limits(needed, allowed):
    fits = np.array([[-1.0] * 100, [-5.0] * 100, [-3.0] * 100])
    texts = TextScores(fits, 0 * fits, np.full_like(fits, needed), {"": fits})
    rule = TextRule.fit(texts, np.arange(100), 0.01)
    assert rule.allowance == pytest.approx(allowed)
    assert rule.scores(texts)[0, 0] == pytest.approx(-1 - 30 * max(needed - allowed, 0))


@pytest.mark.parametrize(
    ("hmms", "keys", "message"),
    [
        ([], {}, "has to check the text for `voice`. Add one"),
        (["a", "b"], {}, "Name one of 'a' and 'b'"),
        (["a"], {"text_system": "voice"}, "not one of the experiment's `hmm` systems"),
        (["a"], {"methods": ["tnorm_phone"]}, "vectors have `none` and `tnorm`"),
    ],
)
def test_a_neural_voice_needs_one_system_for_its_text(tmp_path, hmms, keys, message):
    systems = {name: {"type": "hmm"} for name in hmms}
    systems["voice"] = {"type": "neural", "model": filterbank_model(tmp_path / "tiny.onnx")}
    experiment = {"task": "prompted", "corpus": "c", "world": "c", "systems": systems}
    experiment |= {"protocol": {"cohort_speakers": 2}, **keys}
    corpora = {"c": {"format": "yoho", "path": str(tmp_path)}}
    with pytest.raises(ScorenormError, match=message.replace(" and ", ".+")):
        check_config({"corpora": corpora, "experiments": {"e": experiment}})

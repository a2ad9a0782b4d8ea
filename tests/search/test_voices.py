"""The parts of a search that need no bundle."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorenorm import Recording
from scorenorm.audio.blocks import Span
from scorenorm.calibration.voice_scale import VoiceScale
from scorenorm.models.neural.extractors import Network
from scorenorm.voices.channels import channels_of
from scorenorm.voices.grouping import Grouping, Voices
from scorenorm.voices.listener import windows_in

from networks import filterbank_model, waveform_model
from voices import RATE, hiss


def windows_of(speakers, each, rng):
    centres = rng.normal(size=(speakers, 100))
    labels = np.arange(speakers).repeat(each)
    return centres[labels] + 0.7 * rng.normal(size=(len(labels), 100)), labels


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1e-3, 5), (np.geomspace(1, 100, 100), -300)])
def test_the_grouping_suits_a_model_of_any_scale_and_centre(gain, offset):
    rng = np.random.default_rng(0)
    vectors, speakers = windows_of(30, 8, rng)
    grouping = Grouping.fit(vectors * gain + offset, speakers, 0 * speakers)
    new, truth = windows_of(6, 30, rng)
    order, voices = rng.permutation(len(truth)), Voices(grouping)
    sections = np.array_split(grouping.points(new[order] * gain + offset), 3)
    found = np.concatenate([voices.add(section) for section in sections])
    assert np.array_equal(found[:, None] == found, truth[order, None] == truth[order])


@given(st.floats(0, 1e4), st.floats(0.25, 100))
def test_windows_share_out_a_stretch_without_gap_or_overlap(start, length):
    windows = windows_in([Span(start, start + length)])
    edges = np.array([window.own for window in windows]).ravel()
    assert edges[[0, -1]] == pytest.approx([start, start + length])
    assert np.array_equal(edges[1:-1:2], edges[2::2])
    assert all(start <= a < (c + d) / 2 < b <= start + length + 1e-6 for (a, b), (c, d) in windows)


def test_silent_channels_and_copies_are_left_out():
    one, other = hiss(2, seed=1), hiss(2, seed=2)
    six = np.stack([0 * one, one, -0.5 * one, other, one + hiss(2) / 50, other], axis=1)
    with channels_of(Recording(six, rate=RATE, start=0.5), RATE) as decoded:
        assert [(each.number, each.offset) for each in decoded.channels] == [(2, 0.5), (4, 0.5)]
        assert np.array_equal(decoded.channels[1].read(0.25, 1), other[12000:24000])


@pytest.mark.parametrize("kind", ["batches", "one at a time"])
def test_a_batch_of_windows_gives_each_its_own_vector(kind, tmp_path):
    make, frontend = (filterbank_model, "wespeaker")
    if kind != "batches":
        make, frontend = waveform_model, "waveform"
    make(tmp_path / "m.onnx")
    network = Network((tmp_path / "m.onnx").read_bytes(), frontend)
    windows = np.array([hiss(1, seed) * (1 + seed) for seed in range(3)])
    assert network.of_equal(windows) == pytest.approx(np.array([*map(network, windows)]), abs=1e-4)


def test_short_voices_and_the_best_of_many_pass_at_the_rate_of_one_test():
    rng = np.random.default_rng(0)
    whole, short = rng.gumbel(size=200_000), 1 + 2 * rng.gumbel(size=200_000)
    scale = VoiceScale.fit(np.array([6.0, 1.5]), whole, short, whole)
    threshold, ones = np.quantile(whole, 0.99), np.ones(len(whole))
    assert np.mean(scale.for_length(short, 1.5 * ones) >= threshold) == pytest.approx(0.01, 0.15)
    assert np.array_equal(scale.for_length(whole, 60 * ones), whole)
    best = scale.for_best_of(whole.reshape(-1, 8).max(axis=1), 8)
    assert np.mean(best >= threshold) == pytest.approx(0.01, 0.25)

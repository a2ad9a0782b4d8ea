import numpy as np
import pytest
import soundfile

from scorenorm.corpora.manifest import Utterance
from scorenorm.errors import ScorenormError
from scorenorm.features.front_end import share_heard
from scorenorm.features.lpcc import lpcc
from scorenorm.features.mfcc import mfcc
from scorenorm.features.settings import Features
from scorenorm.features.store import FeatureStore
from scorenorm.pipeline.stages.features import extract_features
from scorenorm.protocols.segments import Piece, Segment
from scorenorm.store.artifact import Artifact, write_artifact
from scorenorm.store.digests import file_digest
from scorenorm.systems.gmm.speech import even_sample

from voices import spoken, tune

RATE = 8000
WHITE = np.random.default_rng(0).normal(0, 0.1, 3 * RATE).astype(np.float32)
DULL_AND_QUIET = np.convolve(WHITE, [0.001] * 3, "same").astype(np.float32)


def recorded(folder, name, samples):
    path = folder / f"{name}.wav"
    soundfile.write(path, samples, RATE, subtype="FLOAT")
    return Utterance(name, "x", name, str(path), end=len(samples) / RATE, digest=file_digest(path))


def extracted(folder, rows, features="lpcc", speech="all"):
    with write_artifact(folder / "manifest.npz") as out:
        out.json("utterances", rows)
    manifest = Artifact(folder / "manifest.npz")
    settings = Features.model_validate(features).model_dump() | {"speech": speech}
    for n in range(2):
        with write_artifact(folder / f"{n}.npz") as out:
            extract_features(
                out, manifest=manifest, shard=n, shards=2, settings=settings, rate=RATE
            )
    return FeatureStore([Artifact(folder / f"{n}.npz") for n in range(2)])


def test_stored_frames_are_those_of_the_public_functions(tmp_path):
    samples = np.concatenate([WHITE, DULL_AND_QUIET])
    row = recorded(tmp_path, "a", samples)
    speech = extracted(tmp_path, [row]).speech(Segment.of("a", [row]))
    np.testing.assert_array_equal(speech, lpcc(samples, RATE))
    store = extracted(tmp_path, [row, row._replace(id="same sound")], "mfcc")
    np.testing.assert_array_equal(store.utterance(row._replace(id="b")), mfcc(samples, RATE))
    assert (store.front_end.hop_seconds, store.front_end.window_seconds) == (0.01, 0.025)


def test_adjoining_pieces_share_no_frame_and_lose_none(tmp_path):
    row = recorded(tmp_path, "a", WHITE)._replace(start=0.5)
    store = extracted(tmp_path, [row], {"subtract_mean": False})
    parts = [store.speech(Segment("", (Piece(row, *span),))) for span in [(0.5, 1.25), (1.25, 3)]]
    assert len(parts[0]) == 49  # centres at 0.515, 0.530, ... 1.235
    whole = lpcc(WHITE[RATE // 2 :], RATE, subtract_mean=False)
    np.testing.assert_array_equal(np.concatenate(parts)[:, :20], whole[:, :20])


def test_each_session_has_its_own_mean_and_threshold(tmp_path):
    sounds = {"a": WHITE, "b": DULL_AND_QUIET, "silent": 0 * WHITE}
    rows = [recorded(tmp_path, name, samples) for name, samples in sounds.items()]
    store = extracted(tmp_path, rows)
    expected = np.concatenate([lpcc(WHITE, RATE), lpcc(DULL_AND_QUIET, RATE)])
    np.testing.assert_array_equal(store.speech(Segment.of("", rows)), expected)
    one_session = [row._replace(session="s") for row in rows]
    np.testing.assert_array_equal(store.speech(Segment.of("", one_session)), lpcc(WHITE, RATE))


def test_music_is_dropped_and_plain_speech_keeps_its_frames(tmp_path):
    speech = spoken("ann", 0, 3)[::2]
    rows = [recorded(tmp_path, "a", speech), recorded(tmp_path, "b", np.r_[tune(6)[::2], speech])]
    store = extracted(tmp_path, rows, speech="auto")
    plain, held = (store.sessions(Segment.of("", [row]))[0][0] for row in rows)
    np.testing.assert_array_equal(store.front_end.speech([[plain]]), lpcc(speech, RATE))
    assert share_heard([held]) == pytest.approx(1 / 3, abs=0.05)
    assert 0 <= len(store.front_end.speech([[held]])) - len(lpcc(speech, RATE)) < 0.5 / 0.015


def test_an_instant_has_one_frame(tmp_path):
    instant, row = recorded(tmp_path, "a", WHITE[:20]), recorded(tmp_path, "b", WHITE)
    store = extracted(tmp_path, [instant, row])
    for piece in (Piece(instant, 0, instant.end), Piece(row, 2.999, 3), Piece(row, 0, 0.001)):
        assert store.speech(Segment("", (piece,))).shape == (1, 40)


def test_degradation_follows_its_seed(tmp_path):
    row = recorded(tmp_path, "a", WHITE)
    rows = [row._replace(degradation=f"telephone+noise_-1.5db@{seed}") for seed in (0, 1)]
    first, second = map(extracted(tmp_path, rows).utterance, rows)
    assert not np.allclose(first, second)
    np.testing.assert_array_equal(extracted(tmp_path, rows[1:]).utterance(rows[1]), second)


def test_a_file_edited_after_the_survey_is_refused(tmp_path):
    row = recorded(tmp_path, "a", WHITE)
    recorded(tmp_path, "a", -WHITE)
    with pytest.raises(ScorenormError, match=r"a\.wav changed during the run"):
        extracted(tmp_path, [row])


def test_the_world_is_sampled_evenly_up_to_its_limit(tmp_path):
    rows = [recorded(tmp_path, "a", WHITE), recorded(tmp_path, "b", DULL_AND_QUIET)]
    store, speakers = extracted(tmp_path, rows), [Segment.of("", [row]) for row in rows]
    everything = np.concatenate([store.speech(speaker) for speaker in speakers])
    np.testing.assert_array_equal(even_sample(store, speakers, 1000), everything)
    np.testing.assert_array_equal(even_sample(store, speakers, 100), everything[::4])

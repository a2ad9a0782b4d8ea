import io
import re
import struct

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from scorenorm.audio.recording import Recording, read_audio
from scorenorm.corpora.files import named_audio
from scorenorm.corpora.readers import read_corpus
from scorenorm.errors import ScorenormError, ScorenormWarning

RATE = 16000
AMR_FRAME = b"\x3c" + b"z" * 31  # 20 ms at 12.2 kbit/s


def probe_audio(path, decode=False):
    return Recording(path).info(decode_all=decode)


def tone(hertz=440, seconds=3, rate=RATE):
    return (0.5 * np.sin(2 * np.pi * hertz * np.arange(seconds * rate) / rate)).astype(np.float32)


def by_libsndfile(container, subtype=None, samples=None):
    file = io.BytesIO()
    soundfile.write(file, tone() if samples is None else samples, RATE, subtype, format=container)
    return file.getvalue()


def by_ffmpeg(path, container, codec, options=None, layout="mono", samples=None):
    with av.open(str(path), "w", format=container, options=options) as output:
        stream = output.add_stream(codec, rate=RATE, layout=layout)
        planes = np.atleast_2d(tone() if samples is None else samples)
        frame = av.AudioFrame.from_ndarray(planes, format="fltp", layout=layout)
        frame.rate, frame.pts = RATE, 0
        output.mux(stream.encode(frame) + stream.encode(None))
    return path.read_bytes()


LOSSLESS = ["wav", "wav24", "float", "rf64", "w64", "aiff", "au", "flac", "sphere"]
LOSSY = ["vorbis", "opus", "mp3", "m4a"]


@pytest.fixture(scope="module")
def coded(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("audio") / "coded"
    return {
        **{name: by_libsndfile(name) for name in ("wav", "rf64", "w64", "aiff", "au", "flac")},
        "wav24": by_libsndfile("WAVEX", "PCM_24"),
        "float": by_libsndfile("WAV", "FLOAT"),
        "sphere": by_libsndfile("NIST"),
        "vorbis": by_libsndfile("OGG", "VORBIS"),
        "opus": by_libsndfile("OGG", "OPUS"),
        "mp3": by_libsndfile("MP3"),
        "m4a": by_ffmpeg(scratch, "mp4", "aac", {"movflags": "faststart"}),
        "webm": by_ffmpeg(scratch, "webm", "libopus"),
        "tagged mp3": by_ffmpeg(scratch, "mp3", "libmp3lame"),
        "amr": b"#!AMR\n" + AMR_FRAME * 50,
    }


@pytest.fixture
def file(tmp_path):
    def write(content, name="a b:é.wav"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("kind", LOSSLESS + LOSSY)
@pytest.mark.parametrize("name", ["a b:é.wav", "x.raw", "x.mp3"])
def test_containers_are_told_by_content(coded, file, kind, name):
    path = file(coded[kind], name)
    samples = read_audio(path)
    assert samples.dtype == np.float32
    np.testing.assert_array_equal(Recording(coded[kind]).samples(), samples)
    error = np.abs(samples[: 3 * RATE] - tone())
    assert error.max() < 1e-4 if kind in LOSSLESS else error.mean() < 0.02
    assert probe_audio(path) == probe_audio(path, decode=True) == (RATE, len(samples) / RATE, 1)


@pytest.mark.parametrize("kind", LOSSLESS + LOSSY)
@pytest.mark.parametrize("share", [0, 0.002, 0.5, 0.8])
def test_a_truncated_file_is_named(coded, file, kind, share):
    path = file(coded[kind][: int(share * len(coded[kind]))])
    with pytest.raises(ScorenormError, match=r"é\.wav: .*(truncated|empty|holds no)"):
        read_audio(path)


@pytest.mark.parametrize("kind", ["wav", "sphere", "opus", "flac"])
def test_the_probe_finds_truncation_without_decoding_everything(coded, file, kind):
    with pytest.raises(ScorenormError, match="truncated"):
        probe_audio(file(coded[kind][:-100]))


@pytest.mark.parametrize("kind", ["vorbis", "opus"])
def test_damage_to_any_ogg_page_is_found_but_a_tag_may_follow(coded, file, kind):
    content = coded[kind]
    for at in range(50, len(content), 397):
        with pytest.raises(ScorenormError, match="damaged"):
            probe_audio(file(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]))
    assert probe_audio(file(content + b"TAG".ljust(128))).seconds == 3


def test_decoding_finds_damage_in_the_middle(coded, file):
    middle = len(coded["flac"]) // 2
    path = file(coded["flac"][:middle] + bytes(500) + coded["flac"][middle + 500 :])
    with pytest.raises(ScorenormError, match=r"truncated|damaged"):
        probe_audio(path, decode=True)


@pytest.mark.parametrize(
    "size", [0, 96044, 10**9, 0x3FFFFFFF, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF]
)
def test_a_streamed_wav_is_ordinary(coded, file, size):
    wav = bytearray(coded["wav"])
    wav[4:8], wav[40:44] = struct.pack("<I", min(size + 36, 2**32 - 1)), struct.pack("<I", size)
    assert probe_audio(file(wav)).seconds == 3
    np.testing.assert_allclose(read_audio(file(wav)), tone(), atol=1e-4)


def test_a_whole_wav_may_overstate_its_data_chunk(coded, file):
    wav = coded["wav"][:40] + struct.pack("<I", 200_000) + coded["wav"][44:]
    assert probe_audio(file(wav)).seconds == 3
    with pytest.raises(ScorenormError, match="truncated"):
        probe_audio(file(wav[:-9000]))


@pytest.mark.parametrize("length_stored", "01")
@pytest.mark.parametrize(
    "padding", [bytes(7), bytes(30_000), b"\xff" * 600, bytes(2000) + b"TAG".ljust(128)], ids=len
)
def test_padding_after_an_mp3_is_not_audio(file, tmp_path, length_stored, padding):
    mp3 = by_ffmpeg(tmp_path / "a", "mp3", "libmp3lame", {"write_xing": length_stored})
    plain, padded = read_audio(file(mp3)), read_audio(file(mp3 + padding))
    np.testing.assert_array_equal(padded[: len(plain)], plain)
    assert len(padded) < len(plain) + 0.1 * RATE


def test_padding_hides_no_lost_part_of_an_mp3(coded, file):
    mp3, half = coded["mp3"], len(coded["mp3"]) // 2
    for damaged in (mp3[:half] + bytes(half), mp3[:half] + bytes(900) + mp3[half + 900 :]):
        with pytest.raises(ScorenormError, match="truncated"):
            read_audio(file(damaged))


def test_a_streamed_flac_is_ordinary(coded, file):
    flac = bytearray(coded["flac"])
    flac[22:26] = bytes(4)  # STREAMINFO's sample count
    assert probe_audio(file(flac)).seconds == 3
    np.testing.assert_allclose(read_audio(file(flac)), tone(), atol=1e-4)


def test_a_file_past_the_limit_is_refused_before_it_is_read(coded, file):
    with pytest.raises(ScorenormError, match=r"75 hours.* Split"):
        read_audio(file(coded["flac"][:22] + b"\xff" * 4 + coded["flac"][26:]))


def test_an_mp3_without_a_length_is_read_to_its_end(tmp_path):
    by_ffmpeg(tmp_path / "a", "mp3", "libmp3lame", {"write_xing": "0"})
    assert 3 <= probe_audio(tmp_path / "a").seconds < 3.2


def test_a_tag_that_is_not_utf_8_is_ignored(file, tmp_path):
    content = by_ffmpeg(tmp_path / "a", "ipod", "aac")
    assert b"Lavf" in content
    samples = read_audio(file(content.replace(b"Lavf", b"L\xe4vf")))
    assert len(samples) >= len(tone())


def test_a_truncated_webm_is_named(file, tmp_path):
    webm = by_ffmpeg(tmp_path / "a", "webm", "libopus")
    assert probe_audio(file(webm)).seconds == 3
    with pytest.raises(ScorenormError, match="truncated"):
        probe_audio(file(webm[: len(webm) // 2]))


def test_ffmpeg_keeps_the_channels_apart(tmp_path):
    by_ffmpeg(tmp_path / "a", "mp4", "alac", None, "stereo", np.stack([tone(), tone(1000)]))
    np.testing.assert_allclose(read_audio(tmp_path / "a", channel=2), tone(1000), atol=1e-4)


def test_channels_count_from_one_and_mixing_warns(file):
    path = file(by_libsndfile("WAV", "FLOAT", np.stack([tone(), tone(1000)], axis=1)))
    np.testing.assert_array_equal(read_audio(path, channel=2), tone(1000))
    with pytest.warns(ScorenormWarning, match="2 channels or tracks were mixed"):
        np.testing.assert_allclose(read_audio(path), (tone() + tone(1000)) / 2, atol=1e-7)
    with pytest.raises(ScorenormError, match=r"wav: channel 3 .* has 2"):
        read_audio(path, channel=3)


def test_an_excerpt_is_resampled(coded, file):
    samples = read_audio(file(coded["float"]), 8000, start=0.51, end=2)
    np.testing.assert_allclose(samples[99:-99], tone(rate=8000)[4080:16000][99:-99], atol=1e-3)


@pytest.mark.parametrize("kind", [*LOSSLESS, *LOSSY, "webm", "tagged mp3", "amr"])
def test_files_joined_end_to_end_are_heard_whole(coded, file, kind):
    alone = read_audio(file(coded[kind]))
    path = file(coded[kind] * 3)
    joined = read_audio(path)
    if kind == "mp3":  # without a tag nothing marks the joints, so the codec's padding stays
        assert 3 * len(alone) <= len(joined) < 3 * len(alone) + RATE / 2
    else:
        np.testing.assert_array_equal(joined, np.tile(alone, 3))
    rate, seconds, _ = probe_audio(path)
    assert round(seconds * rate) == len(joined)


@pytest.mark.parametrize(
    "kinds", [("wav", "vorbis"), ("vorbis", "flac"), ("flac", "wav", "opus"), ("tagged mp3", "wav")]
)
def test_files_of_different_containers_may_be_joined(coded, file, kinds):
    alone = np.concatenate([read_audio(file(coded[kind])) for kind in kinds])
    joined = read_audio(file(b"".join(coded[kind] for kind in kinds)))
    np.testing.assert_array_equal(joined, alone)


def test_joined_wavs_may_be_streamed_or_empty_but_not_cut_or_unlike(coded, file):
    wav = coded["wav"]
    streamed = wav[:4] + b"\xff" * 4 + wav[8:40] + b"\xff" * 4 + wav[44:]
    empty = by_libsndfile("WAV", samples=tone()[:0])
    assert probe_audio(file(empty + streamed + streamed + empty)).seconds == 6
    with pytest.raises(ScorenormError, match="truncated"):
        read_audio(file(wav + wav[:9000]))
    with pytest.raises(ScorenormError, match=r"channels changes at 3\.000 s"):
        read_audio(file(wav + by_libsndfile("WAV", samples=np.zeros((99, 2)))))


def test_a_header_among_a_wavs_own_samples_is_no_joint(coded, file):
    outer = by_libsndfile("WAV", samples=np.frombuffer(coded["wav"] * 2, "<i2"))
    assert len(read_audio(file(outer))) == len(coded["wav"])


def test_a_wav_that_understates_its_length_is_refused_but_tags_may_follow(coded, file):
    wav = coded["wav"]
    with pytest.raises(ScorenormError, match="covers only 3,200 of its 96,000 bytes"):
        probe_audio(file(by_libsndfile("WAV", samples=tone()[:1600]) + wav[44 + 3200 :]))
    for tail in (b"id3 " + struct.pack("<I", 20000) + b"x" * 20000, bytes(20000)):
        assert probe_audio(file(wav + tail)).seconds == 3


@pytest.mark.parametrize("container", ["WAV", "AIFF"])
def test_long_tags_hide_no_truncation(file, container):
    content = io.BytesIO()
    with soundfile.SoundFile(content, "w", RATE, 1, format=container) as sound:
        sound.title = sound.artist = sound.comment = sound.copyright = "long " * 300
        sound.write(tone())
    assert probe_audio(file(content.getvalue())).seconds == 3
    with pytest.raises(ScorenormError, match="truncated"):
        probe_audio(file(content.getvalue()[:50_000]))


@pytest.mark.parametrize(
    ("container", "codec"), [("mp4", "alac"), ("matroska", "flac"), ("ogg", "flac")]
)
def test_further_tracks_are_further_channels(tmp_path, container, codec):
    with av.open(str(path := tmp_path / "a"), "w", format=container) as output:
        tracks = [output.add_stream(codec, rate=rate, layout="mono") for rate in (RATE, 8000)]
        for track, samples in zip(tracks, [tone(seconds=2), tone(1000, rate=8000)], strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
            frame.rate, frame.pts = track.codec_context.rate, 0
            output.mux(track.encode(frame) + track.encode(None))
    assert probe_audio(path) == (RATE, 3, 2)
    np.testing.assert_allclose(read_audio(path, channel=1, end=2), tone(seconds=2), atol=1e-4)
    np.testing.assert_allclose(read_audio(path, channel=2)[99:-99], tone(1000)[99:-99], atol=1e-3)
    with pytest.warns(ScorenormWarning, match="tracks were mixed"):
        read_audio(path)


def opus_call(path, container, pause):
    """Three seconds of tone. Its packets from 1 s on are stamped `pause` seconds later."""
    options = {"page_duration": "100000"} if container == "ogg" else {"cluster_time_limit": "500"}
    with av.open(str(path), "w", format=container, options=options) as output:
        stream = output.add_stream("libopus", rate=RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(tone()[None], format="flt", layout="mono")
        frame.rate, frame.pts = RATE, 0
        for packet in stream.encode(frame) + stream.encode(None):
            if packet.pts * packet.time_base >= 1:
                packet.pts = packet.dts = packet.pts + int(pause / packet.time_base)
            output.mux(packet)
    return path


@pytest.mark.parametrize(("container", "block"), [("ogg", 2**20), ("ogg", 999), ("webm", 2**20)])
def test_an_unsent_pause_in_opus_is_silence_in_its_place(tmp_path, monkeypatch, container, block):
    monkeypatch.setattr("scorenorm.audio.decoding.BLOCK_FRAMES", block)
    path = opus_call(tmp_path / "a", container, pause=2)
    info = probe_audio(path)
    assert info == pytest.approx(probe_audio(path, decode=True), abs=0.01)
    assert info.seconds == pytest.approx(5, abs=0.01)
    assert not read_audio(path, start=1.2, end=2.9).any()
    assert read_audio(path, start=3.2, end=4.9).std() == pytest.approx(tone().std(), abs=0.02)


@pytest.mark.parametrize("container", ["ogg", "webm"])
def test_damage_in_opus_is_no_pause(tmp_path, file, container):
    content = opus_call(tmp_path / "a", container, pause=0).read_bytes()
    middle = len(content) // 2
    with pytest.raises(ScorenormError, match="damaged"):
        read_audio(file(content[:middle] + bytes(2000) + content[middle + 2000 :]))


@pytest.mark.parametrize(
    ("magic", "speech", "comfort_noise", "rate"),
    [(b"#!AMR\n", AMR_FRAME, b"\x44", 8000), (b"#!AMR-WB\n", b"\x04" + b"z" * 17, b"\x4c", 16000)],
    ids=["narrow", "wide"],
)
def test_an_unsent_pause_in_amr_is_silence_in_its_place(file, magic, speech, comfort_noise, rate):
    pause = (comfort_noise + bytes(5) + b"\x7c" * 4) * 10  # fifty frames of 20 ms
    path = file(magic + pause + speech * 50 + pause + speech * 50 + pause)
    assert probe_audio(path) == (rate, 5, 1)
    assert list(read_audio(path).reshape(5, -1).any(axis=1)) == [False, True, False, True, False]


@pytest.mark.parametrize(
    ("extension", "subtype", "rate"),
    [
        ("ulaw", "ULAW", 8000),
        ("AL", "ALAW", 8000),
        ("gsm", "GSM610", 8000),
        ("sln16", "PCM_16", RATE),
    ],
)
def test_headerless_telephone_audio_is_told_by_its_extension(coded, file, extension, subtype, rate):
    samples = np.concatenate([np.zeros(rate), tone(rate=rate)])  # mu-law's 0 looks like an MP3
    soundfile.write(path := file(b"", f"a.{extension}"), samples, rate, subtype, format="RAW")
    expected, _ = soundfile.read(
        path, 4 * rate, samplerate=rate, channels=1, format="RAW", subtype=subtype
    )
    assert probe_audio(path) == (rate, 4, 1)
    np.testing.assert_array_equal(read_audio(path), expected)
    np.testing.assert_array_equal(Recording(path.read_bytes(), name=path.name).samples(), expected)
    assert probe_audio(file(coded["wav"], path.name)) == (RATE, 3, 1)


def test_every_file_of_a_folder_is_taken_or_named(coded, file, tmp_path):
    taken = {"a.3gp": "m4a", "b.wave": "wav", "call": "opus", "call.001": "mp3", "call.002": "amr"}
    (tmp_path / "anna").mkdir()
    for name, kind in taken.items():
        file(coded[kind], f"anna/{name}")
    for name in ("c.ulaw", "d.pcm", "README", *(f"{number}.txt" for number in range(20))):
        file("words".encode("utf-16"), f"anna/{name}")
    expected = {f"anna/{name}" for name in [*taken, "c.ulaw", "d.pcm"]}
    skipped = r"21 file\(s\) are skipped as not audio, such as 'anna/0.txt', 'anna/README'"
    with pytest.warns(ScorenormWarning, match=skipped):
        assert {name for name, _ in named_audio([tmp_path])} == expected
    corpus = read_corpus("folders", tmp_path)
    assert {row.id for row in corpus.utterances} == expected
    assert [note for note in corpus.left_out if re.search(skipped, note.reason)]


def test_a_nan_is_located(file):
    samples = tone()
    samples[RATE] = np.nan
    with pytest.raises(ScorenormError, match=r"1\.000 s is NaN"):
        read_audio(file(by_libsndfile("WAV", "FLOAT", samples)))


def test_mu_law_shorten_names_sph2pipe(file):
    header = b"NIST_1A\n   1024\nsample_coding -s27 ulaw,embedded-shorten-v2.00\nend_head\n"
    with pytest.raises(ScorenormError, match="sph2pipe"):
        probe_audio(file(header.ljust(1024) + b"ajkg"))


def test_what_is_not_audio_is_named(coded, file, tmp_path):
    file(coded["wav"], "real.wav")
    for content in (b"<html>Not found</html>", b"ffconcat version 1.0\nfile real.wav\n"):
        with pytest.raises(ScorenormError, match="not audio"):
            read_audio(file(content))
    with pytest.raises(ScorenormError, match="No such file"):
        read_audio(tmp_path / "absent.wav")


@given(kind=st.sampled_from(LOSSLESS + LOSSY), at=st.integers(0, 200), junk=st.binary(max_size=4))
def test_a_garbled_header_never_crashes(coded, tmp_path_factory, kind, at, junk):
    path = tmp_path_factory.getbasetemp() / "garbled"
    path.write_bytes(coded[kind][:at] + junk + coded[kind][at + len(junk) :])
    try:
        assert np.isfinite(read_audio(path, channel=1)).all()
    except ScorenormError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize("name", ["shorten_v1.wav", "shorten_v2.sph", "big_endian.WAV", "ulaw.sph"])
def test_real_sphere_matches_its_reference(real_data, file, name):
    path = real_data / "sphere" / name
    reference, _ = soundfile.read(real_data / "sphere/reference.wav", dtype="float32")
    np.testing.assert_allclose(read_audio(path), reference, atol=0.004 * ("ulaw" in name), rtol=0)
    assert probe_audio(path) == (8000, 2.3, 1)
    with pytest.raises(ScorenormError, match="truncated"):
        read_audio(file(path.read_bytes()[:-900]))

import hashlib
import io
import logging
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import soundfile

from scorenorm.corpora import download
from scorenorm.corpora.download import archives, fetch, speech_checksum
from scorenorm.corpora.readers import read_corpus
from scorenorm.errors import ScorenormError


@pytest.fixture
def publish(tmp_path_factory, monkeypatch):
    """Puts files in a corpus's archive on a loopback mirror, and describes that archive."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    site = tmp_path_factory.mktemp("site")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    mirror = f"http://127.0.0.1:{server.server_port}/"

    def publish(format, subset, files):
        (archive,) = archives(format, [subset], mirror)
        path = site / archive.url.removeprefix(mirror)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(path, "w:gz") as tar:
            for name, content in files.items():
                member = tarfile.TarInfo(f"{archive.folder}/{name}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
        md5 = hashlib.md5(path.read_bytes()).hexdigest()
        return archive._replace(checksum=f"md5:{md5}", megabytes=1)

    yield publish
    server.shutdown()
    server.server_close()


def test_subsets_share_a_folder_and_the_size_comes_first(publish, tmp_path, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "scorenorm")
    monkeypatch.setattr(download, "SECONDS_BETWEEN_LINES", 0)
    for reader, subset in enumerate(["dev-clean", "train-clean-5"]):
        files = {f"{subset}/{reader}/1/{reader}-1-0.flac": b"", "SPEAKERS.TXT": b"0|F|\n1|M|"}
        path = fetch(publish("librispeech", subset, files), tmp_path / "corpus")
    assert [row.gender for row in read_corpus("librispeech", path).utterances] == ["f", "m"]
    assert [child.name for child in tmp_path.iterdir()] == ["corpus"]
    assert caplog.messages[0].startswith("Downloading dev-clean, about 1 MB")
    assert caplog.messages[1] == "dev-clean: 0 of about 1 MB"


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("a", lambda a: a._replace(checksum="md5:" + "0" * 32), "does not match its checksum"),
        ("a", lambda a: a._replace(url=a.url + "x"), "failed .*404"),
        ("a", lambda a: a._replace(megabytes=10**12), "MB are free"),
        ("../../../a", lambda a: a, "outside its folder"),
    ],
)
def test_a_failure_leaves_nothing(publish, tmp_path, name, spoil, message):
    archive = publish("librispeech", "dev-clean", {"first": b"1", name: b"2"})
    with pytest.raises(ScorenormError, match=message):
        fetch(spoil(archive), tmp_path / "corpus")
    assert list(tmp_path.iterdir()) == []


def test_an4_is_verified_by_its_speech(publish, tmp_path):
    def an4(samples):
        wav = io.BytesIO()
        soundfile.write(wav, np.array(samples, np.int16), 16000, format="WAV")
        lists = {"etc/an4_test.fileids": b"t/fa/u", "etc/an4_test.transcription": b"GO (u)"}
        digest = hashlib.sha256(b"u 16000 2 GO\n\x01\x00\xff\xff").hexdigest()
        archive = publish("an4", "", lists | {"wav/t/fa/u.wav": wav.getvalue()})
        return archive._replace(checksum=f"speech:{digest}")

    with pytest.raises(ScorenormError, match="does not match"):
        fetch(an4([1, 0]), tmp_path / "corpus")
    assert (fetch(an4([1, -1]), tmp_path / "corpus") / "etc").is_dir()


def test_the_real_an4_has_the_pinned_checksum(real_data):
    assert speech_checksum(real_data / "an4") == archives("an4", [], None)[0].checksum


@pytest.mark.parametrize("tail", ["", "/", "/resources", "/resources/12/"])
def test_a_mirror_may_be_named_at_any_level(tail):
    found = archives("librispeech", ["train-clean-5", "Dev-Clean"], f"http://127.0.0.1{tail}")
    assert [archive.url for archive in found] == [
        "http://127.0.0.1/resources/12/dev-clean.tar.gz",
        "http://127.0.0.1/resources/31/train-clean-5.tar.gz",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("librispeech", [], None), "name the `subsets`"),
        (("librispeech", ["dev_clean"], None), "Did you mean `dev-clean`"),
        (("yoho", [], None), "Set `path`"),
        (("an4", [], "/data"), "must start with http"),
    ],
)
def test_what_cannot_be_downloaded(arguments, message):
    with pytest.raises(ScorenormError, match=message):
        archives(*arguments)

import hashlib
import io
import logging
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
import soundfile

from scorenorm.corpora import download
from scorenorm.corpora.download import archives, fetch, speech_checksum
from scorenorm.corpora.readers import read_corpus
from scorenorm.errors import ScorenormError
from scorenorm.pipeline.workflow.loading import load
from scorenorm.pipeline.workflow.prune import unneeded
from scorenorm.store.artifact import write_artifact
from scorenorm.store.code import CodeDigests


class Mirror(SimpleHTTPRequestHandler):
    """Serves ranges if `ranges`, and hangs up after `limit` bytes."""

    ranges, limit, starts = True, None, None

    def do_GET(self):
        path = Path(self.translate_path(self.path))
        if not path.exists():
            return self.send_error(404)
        content = path.read_bytes()
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if self.ranges else 0
        self.starts.append(start)
        if start >= len(content):
            return self.send_error(416)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        return self.wfile.write(content[start:][: self.limit])


@pytest.fixture
def publish(tmp_path_factory, monkeypatch):
    """Puts files in a corpus's archive on a loopback mirror, and describes that archive."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(Mirror, "starts", [])
    site = tmp_path_factory.mktemp("site")
    server = HTTPServer(("127.0.0.1", 0), partial(Mirror, directory=site))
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
        algorithm = "sha256" if archive.checksum.startswith("sha256") else "md5"
        digest = hashlib.new(algorithm, path.read_bytes()).hexdigest()
        return archive._replace(checksum=f"{algorithm}:{digest}", megabytes=1)

    yield publish
    server.shutdown()
    server.server_close()


def test_a_corpus_is_fetched_and_its_size_comes_first(publish, tmp_path, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "scorenorm")
    monkeypatch.setattr(download, "SECONDS_BETWEEN_LINES", 0)
    files = {f"dev-clean/{reader}/1/{reader}-1-0.flac": b"" for reader in (0, 1)}
    archive = publish("librispeech", "dev-clean", files | {"SPEAKERS.TXT": b"0|F|\n1|M|"})
    path = fetch(archive, tmp_path / "corpus")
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


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_transfer_resumes(publish, tmp_path, monkeypatch, ranges):
    content = np.random.default_rng(0).bytes(600_000)
    archive = publish("librispeech", "dev-clean", {"noise": content})
    monkeypatch.setattr(Mirror, "ranges", ranges)
    monkeypatch.setattr(Mirror, "limit", 400_000)
    with pytest.raises(ScorenormError, match="Run again to resume it"):
        fetch(archive, tmp_path / "corpus")
    assert not (tmp_path / "corpus").exists()
    monkeypatch.setattr(Mirror, "limit", None)
    assert (fetch(archive, tmp_path / "corpus") / "noise").read_bytes() == content
    assert (Mirror.starts[1] > 300_000) == ranges
    assert [child.name for child in tmp_path.iterdir()] == ["corpus"]


def test_a_kill_while_unpacking_costs_no_second_transfer(publish, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    archive = publish("librispeech", "dev-clean", {"first": b"1"})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(download, "_unpack", interrupt)
        fetch(archive, tmp_path / "corpus")
    size = (tmp_path / "corpus.part").stat().st_size
    assert (fetch(archive, tmp_path / "corpus") / "first").read_bytes() == b"1"
    assert Mirror.starts == [0, size]


def test_a_damaged_part_is_dropped(publish, tmp_path):
    archive = publish("librispeech", "dev-clean", {"first": b"1"})
    (tmp_path / "corpus.part").write_bytes(b"other bytes")
    with pytest.raises(ScorenormError, match="does not match"):
        fetch(archive, tmp_path / "corpus")
    assert (fetch(archive, tmp_path / "corpus") / "first").exists()


def planned_downloads(results, mirror="http://127.0.0.1:1"):
    fetched = {"download": True, "mirror": mirror}
    corpora = {
        "readers": fetched | {"format": "librispeech", "subsets": ["dev-clean", "test-clean"]},
        "letters": fetched | {"format": "an4"},
    }
    experiment = {"task": "open_set", "corpus": "readers", "world": "letters"}
    experiments = {"watch": experiment | {"systems": {"gmm": {"type": "gmm"}}}}
    config = {"results": str(results), "corpora": corpora, "experiments": experiments}
    jobs = load(config, [])[1].plan.jobs.values()
    return {job.params["name"]: job for job in jobs if job.rule == "download"}


def test_no_upgrade_and_no_mirror_changes_a_downloads_key(tmp_path, monkeypatch):
    before = {job.key for job in planned_downloads(tmp_path).values()}
    monkeypatch.setattr(CodeDigests, "digest", lambda *_: "of other code")
    assert {job.key for job in planned_downloads(tmp_path, "http://127.0.0.1:2").values()} == before
    assert len(before) == 3


def test_an_old_folder_gets_its_key_and_survives_cleaning(tmp_path):
    downloads = tmp_path / "store" / "download"
    fetched = {
        "a" * 24: "LibriSpeech/train-clean-5",
        "b" * 24: "LibriSpeech/dev-clean",
        "c" * 24: f"an4-{download.AN4_COMMIT}",
    }
    for key, folder in fetched.items():
        (downloads / key / folder).mkdir(parents=True)
        with write_artifact(downloads / f"{key}.npz"):
            pass
    jobs = planned_downloads(tmp_path)
    for name, old in ("dev-clean", "b" * 24), ("an4", "c" * 24):
        assert (downloads / jobs[name].key / fetched[old]).is_dir()
        assert (downloads / f"{jobs[name].key}.npz").exists()
        assert not list(downloads.glob(f"{old}*"))
    assert not list(downloads.glob(f"{jobs['test-clean'].key}*"))
    for key in (jobs["test-clean"].key, "d" * 24):
        (downloads / f"{key}.part").touch()
    names = {path.name for path in unneeded(tmp_path, jobs.values())}
    assert names == {"a" * 24, "a" * 24 + ".npz", "d" * 24 + ".part"}

    (downloads / ("e" * 24) / "LibriSpeech" / "test-clean").mkdir(parents=True)
    with write_artifact(downloads / f"{'e' * 24}.npz") as out:
        out.file("checksum", b"md5:of another edition")
    assert not (downloads / planned_downloads(tmp_path)["test-clean"].key).exists()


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


def test_speechocean_is_two_kaldi_folders_of_one_session_per_speaker(publish, tmp_path):
    files = {}
    for subset, speaker in (("train", "0001"), ("test", "0003")):
        audio = {f"{speaker}{take}": f"WAVE/SPEAKER{speaker}/{take}.WAV" for take in "12"}
        files |= dict.fromkeys(audio.values(), b"")
        files[f"{subset}/wav.scp"] = "".join(f"{u}\t{audio[u]}\n" for u in audio).encode()
        files[f"{subset}/utt2spk"] = "".join(f"{u} {speaker}\n" for u in audio).encode()
    archive = publish("speechocean762", "", files)
    assert archive.url.endswith("/resources/101/speechocean762.tar.gz")
    with pytest.raises(ScorenormError, match="does not match"):
        fetch(archive._replace(checksum=download.OCEAN_CHECKSUM), tmp_path / "corpus")
    path = fetch(archive, tmp_path / "corpus")
    rows = read_corpus("speechocean762", path).utterances
    assert [(row.speaker, row.session) for row in rows] == 2 * [("0001", "1")] + 2 * [("0003", "1")]
    assert len(read_corpus("speechocean762", path, subsets=["test"]).utterances) == 2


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

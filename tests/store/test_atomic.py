"""Replacing a file: its permissions, and what a killed writer leaves."""

import fcntl
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from scorenorm.pipeline.workflow.prune import unneeded
from scorenorm.store.atomic import atomic, atomic_private

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return os.stat(path).st_mode & 0o777


def write(path, content=b"new"):
    with atomic(Path(path)) as temporary:
        temporary.write_bytes(content)


def write_private(path, content=b"new"):
    with atomic_private(Path(path)) as file:
        file.write(content)


def kill_while_writing(writer, *paths):
    program = (
        "import contextlib, os, pathlib, signal, sys; from scorenorm.store import atomic; "
        "stack = contextlib.ExitStack(); "
        f"opened = [stack.enter_context(atomic.{writer}(pathlib.Path(p))) for p in sys.argv[1:]]; "
        "[each.touch() for each in opened if isinstance(each, pathlib.Path)]; "
        "os.kill(os.getpid(), signal.SIGKILL)"
    )
    assert subprocess.run([sys.executable, "-c", program, *paths]).returncode == -signal.SIGKILL


def test_a_new_file_follows_the_umask_unless_it_is_private():
    with atomic_private(Path("private")):
        assert list(map(mode, os.listdir())) == [0o600]
    write("public")
    assert (mode("private"), mode("public")) == (0o600, 0o644)


@pytest.mark.parametrize("writer", [write, write_private])
@pytest.mark.parametrize("old", [0o600, 0o640, 0o664, 0o444])
def test_a_replaced_file_keeps_its_mode_but_not_its_time(writer, old):
    Path("a").touch()
    os.chmod("a", old)
    os.utime("a", (0, 0))
    writer("a")
    assert (mode("a"), Path("a").read_bytes()) == (old, b"new")
    assert os.stat("a").st_mtime > 0


def test_the_successor_of_a_private_file_is_never_open_to_others():
    Path("a").touch(0o600)
    with atomic(Path("a")) as temporary:
        temporary.write_bytes(b"new")
        assert mode(temporary) == 0o600


@as_root
@pytest.mark.parametrize("writer", [write, write_private])
def test_a_replaced_file_keeps_its_owner_and_group(writer):
    Path("a").touch(0o640)
    os.chown("a", 1234, 5678)
    writer("a")
    assert (os.stat("a").st_uid, os.stat("a").st_gid, mode("a")) == (1234, 5678, 0o640)


@as_root
def test_a_group_that_cannot_be_kept_passes_no_rights_to_another(monkeypatch):
    def refuse(*_):
        raise PermissionError

    Path("a").touch(0o640)
    os.chown("a", -1, 5678)
    monkeypatch.setattr(os, "chown", refuse)
    write("a")
    assert mode("a") == 0o600


def test_the_next_save_removes_what_a_killed_one_left_of_that_file_only():
    kill_while_writing("atomic_private", "a.npz", "b.npz")
    assert len(os.listdir()) == 2
    write_private("a.npz")
    assert len(list(Path().glob(".partial-*"))) == 1
    write_private("b.npz")
    assert sorted(os.listdir()) == ["a.npz", "b.npz"]


def test_saves_at_once_do_not_remove_each_others_files():
    with atomic_private(Path("a")) as file:
        file.write(b"slow")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(write_private, ["a"] * 40))
    assert (os.listdir(), Path("a").read_bytes(), mode("a")) == (["a"], b"slow", 0o600)


def test_a_partial_file_that_its_writer_has_made_again_stays(monkeypatch):
    with atomic_private(Path("a")):
        [partial] = Path().glob(".partial-*")
    partial.touch()
    lock = fcntl.flock

    def make_again_and_lock(file, how):
        if how & fcntl.LOCK_NB:
            partial.unlink()
            partial.touch()
        lock(file, how)

    monkeypatch.setattr(fcntl, "flock", make_again_and_lock)
    write_private("a")
    assert partial.exists()


def test_clean_finds_what_a_killed_publish_left():
    published = ["eer.csv", "e/trials.csv", "plots/e/det.png", "store/plan.jsonl"]
    published += ["e/scores/gmm/none.txt", "e/scores/gmm/components=8/none.txt"]
    kill_while_writing("atomic", *(f"results/{name}" for name in published))
    left = sorted(Path("results").rglob(".partial-*"))
    Path("results/.partial-notes.txt").touch()
    assert len(left) == len(published)
    assert unneeded(Path("results"), []) == left

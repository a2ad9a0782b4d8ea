"""Copies of pipes, for the jobs that read an input more than once."""

import subprocess
from pathlib import Path

from scorenorm.formats.text import saved_if_piped

from memory import peak_bytes


def copy_of(command, folder):
    with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
        return Path(saved_if_piped(f"/dev/fd/{writer.stdout.fileno()}", folder))


def test_a_pipe_is_copied_without_holding_it(tmp_path):
    assert peak_bytes(lambda: copy_of(["head", "-c", "20000000", "/dev/zero"], tmp_path)) < 2e6
    assert [path.stat().st_size for path in tmp_path.iterdir()] == [20_000_000]


def test_a_damaged_copy_is_made_again(tmp_path):
    first = copy_of(["echo", "1 ann call"], tmp_path)
    first.write_text("0 ann call\n")
    assert copy_of(["echo", "1 ann call"], tmp_path) == first
    assert first.read_text() == "1 ann call\n"

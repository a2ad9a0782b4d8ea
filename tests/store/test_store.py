import os
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorenorm.errors import ScorenormError
from scorenorm.store import digests
from scorenorm.store.artifact import Artifact, DamagedArtifactError, write_artifact
from scorenorm.store.code import PACKAGE
from scorenorm.store.names import file_name
from scorenorm.store.published import Receipt, read_receipts, receipt_path, write_receipt


def test_numpy_opens_an_artifact_and_damage_is_named(tmp_path):
    path = tmp_path / "a.npz"
    with write_artifact(path) as out:
        out.array("values", np.arange(1000.0))
    assert np.load(path)["values"].sum() == 499_500
    content = bytearray(path.read_bytes())
    content[4000] ^= 1
    path.write_bytes(content)
    with pytest.raises(ScorenormError, match="damaged"):
        Artifact(path).array("values")


def flipped_copies(path, positions=None):
    """Rewrite the file with each of its bytes changed in turn."""
    content = path.read_bytes()
    for position in positions or range(len(content)):
        for bit in (1, 8):
            changed = bytearray(content)
            changed[position] ^= bit
            path.write_bytes(changed)
            yield position


def test_no_flipped_byte_of_an_artifact_is_read_as_data(tmp_path):
    path, values = tmp_path / "a.npz", np.arange(3333.0)
    with write_artifact(path) as out:
        out.array("values", values)
        out.json("optional", 1)
    size, refused = path.stat().st_size, 0
    for position in flipped_copies(path, [*range(300), *range(size - 420, size)]):
        try:
            artifact = Artifact(path)
            assert "optional" in artifact, position
            assert np.array_equal(artifact.array("values"), values), position
            assert (artifact.json("optional"), artifact.notes) == (1, []), position
        except DamagedArtifactError:
            refused += 1
    assert refused > 700


def test_no_flipped_byte_of_a_cache_or_a_receipt_is_read_as_data(tmp_path):
    cache = digests.FileCache(tmp_path / "cache.json", "1")
    cache.stamped("seconds", "stamp", lambda: 1234)
    cache.save()
    for _ in flipped_copies(tmp_path / "cache.json"):
        cache = digests.FileCache(tmp_path / "cache.json", "1")
        assert cache.stamped("seconds", "stamp", lambda: 1234) == 1234
    receipt = Receipt("eer.csv", "key", {}, "EER 12.34 %")
    write_receipt(tmp_path, receipt)
    for _ in flipped_copies(receipt_path(tmp_path, "eer.csv")):
        with suppress(ScorenormError):
            assert read_receipts(tmp_path) == {"eer.csv": receipt}


def test_a_failed_job_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError), write_artifact(tmp_path / "a.npz") as out:
        out.array("values", [1 / 0])
    assert not list(tmp_path.iterdir())


def test_a_newer_artifact_is_refused(tmp_path):
    np.savez(tmp_path / "a.npz")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("scorenorm.store.artifact.FORMAT_VERSION", 2)
        with write_artifact(tmp_path / "a.npz"):
            pass
    with pytest.raises(ScorenormError, match="format 2 by a newer scorenorm"):
        Artifact(tmp_path / "a.npz")


def test_the_cache_spares_a_settled_file_and_sees_an_edit_that_keeps_size_and_time(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(digests, "SETTLING_NS", -(10**12))
    file, reads = tmp_path / "file", []

    def content():
        cache = digests.FileCache(tmp_path / "cache.json", "1")
        value = cache.value(file, lambda path: reads.append(path) or path.read_text())
        cache.save()
        return value

    file.write_text("old")
    assert (content(), content(), len(reads)) == ("old", "old", 1)
    before = file.stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        file.write_text("new")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert content() == "new"


@given(st.text(max_size=300), st.text(max_size=300))
def test_any_name_gives_a_safe_file_name_of_its_own(name, other):
    assert not set(file_name(name)) & set("/\\. \n\0{}$;'\"")
    assert 0 < len(file_name(name).encode()) < 200
    assert (file_name(name) == file_name(other)) == (name == other)


def test_no_module_imports_in_a_way_that_code_digests_would_miss():
    hidden = re.compile(r"^\s*(from (\.\S*|scorenorm) import|import scorenorm$)", re.MULTILINE)
    assert [path for path in PACKAGE.rglob("*.py") if hidden.search(path.read_text())] == []

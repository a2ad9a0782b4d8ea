import pickle
import shutil
import tempfile
from pathlib import Path

import kaldiio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.formats.ids import locate
from scorenorm.formats.vector_files import vector_files
from scorenorm.formats.vectors import read_mean, read_vectors

IDS = st.lists(st.text("abé01/-_.", min_size=1, max_size=9), min_size=1, max_size=12, unique=True)
THREE = {"001": np.float32([1, 2]), "NA": np.float32([3, 4]), "a/b.wav": np.float32([5, 6])}


def assert_holds(vectors, expected):
    assert vectors.ids == list(expected)
    assert vectors.values.dtype == np.float32 and vectors.values.flags.writeable
    np.testing.assert_allclose(vectors.values, [np.ravel(v) for v in expected.values()], rtol=1e-6)


@given(IDS, st.integers(1, 9), st.booleans(), st.integers(0, 99))
def test_arks_and_scps_hold_what_kaldiio_wrote(ids, dimension, text, seed):
    random = np.random.default_rng(seed)
    shapes, types = [(dimension,), (dimension,), (1, dimension)], ["f4", "f4", "f8"]
    written = {
        name: random.normal(size=shapes[random.integers(3)]).astype(random.choice(types))
        for name in ids
    }
    with tempfile.TemporaryDirectory() as folder:
        ark, scp = Path(folder, "v.ark"), Path(folder, "v.scp")
        kaldiio.save_ark(str(ark), written, scp=str(scp), text=text)
        assert_holds(read_vectors(ark), written)
        scp.write_text("\n".join(scp.read_text("utf-8").splitlines()[::-1]), "utf-8")
        assert_holds(read_vectors(scp), dict(reversed(written.items())))


@pytest.mark.parametrize("text", [False, True])
def test_an_ark_cut_anywhere_fails_or_gives_whole_vectors(tmp_path, text):
    ark = tmp_path / "v.ark"
    kaldiio.save_ark(str(ark), THREE, text=text)
    whole, lengths = ark.read_bytes(), set()
    for size in range(len(whole)):
        ark.write_bytes(whole[:size])
        try:
            vectors = read_vectors(ark)
        except ScorenormError as error:
            assert "v.ark" in str(error)
        else:
            assert_holds(vectors, dict(list(THREE.items())[: len(vectors.ids)]))
            lengths.add(len(whole[:size].rstrip(b"\n")))
    assert len(lengths) == 2 + text


def test_text_vectors_may_start_with_an_integer(tmp_path):
    (tmp_path / "v.txt").write_bytes(b"\xef\xbb\xbfa  [ 0 0.25 ]\r\n\r\nb [1 1e-1]")
    assert_holds(read_vectors(tmp_path / "v.txt"), {"a": [0, 0.25], "b": [1, 0.1]})


def test_a_moved_scp_finds_its_arks_but_not_strangers_of_the_same_name(tmp_path):
    old, new = tmp_path / "old place", tmp_path / "new"
    old.mkdir()
    for name, vector in list(THREE.items())[:2]:
        kaldiio.save_ark(f"{old}/{name}.ark", {name: vector}, scp=f"{old}/v.scp", append=True)
    shutil.move(old, new)
    assert_holds(read_vectors(new / "v.scp"), dict(list(THREE.items())[:2]))
    assert vector_files(new / "v.scp") == [new / "v.scp", new / "001.ark", new / "NA.ark"]
    kaldiio.save_ark(f"{new}/001.ark", {"002": THREE["NA"]})
    with pytest.raises(ScorenormError, match="does not hold '001'"):
        read_vectors(new / "v.scp")
    (new / "001.ark").unlink()
    with pytest.raises(ScorenormError, match="neither there nor beside"):
        vector_files(new / "v.scp")


def test_an_scp_with_other_ids_than_its_ark_is_pointed_out(tmp_path):
    kaldiio.save_ark(f"{tmp_path}/v.ark", {"a": THREE["NA"]})
    (tmp_path / "v.scp").write_text(f"renamed {tmp_path}/v.ark:2\n")
    with pytest.warns(ScorenormWarning, match="stale"):
        assert_holds(read_vectors(tmp_path / "v.scp"), {"renamed": THREE["NA"]})


def test_numpy_files(tmp_path):
    matrix = np.stack(list(THREE.values()))
    np.savez_compressed(tmp_path / "by_id.npz", **THREE | {"NA": np.float64([[[3, 4]]])})
    np.savez(tmp_path / "pair.npz", vectors=matrix, ids=list(THREE))
    np.save(tmp_path / "v.npy", np.asfortranarray(matrix, "f2"))
    with pytest.raises(ScorenormError, match=r"v\.ids"):
        read_vectors(tmp_path / "v.npy")
    (tmp_path / "v.txt").write_text("\n".join(THREE))
    for name in "by_id.npz", "pair.npz", "v.npy":
        assert_holds(read_vectors(tmp_path / name), THREE)
    assert vector_files(tmp_path / "v.npy")[1:] == [tmp_path / "v.txt"]
    (tmp_path / "short").write_text("a\nb\n")
    with pytest.raises(ScorenormError, match="3 vectors, but 2 ids"):
        read_vectors(tmp_path / "v.npy", ids=tmp_path / "short")


def test_means(tmp_path):
    np.save(tmp_path / "mean.npy", [[1.0, 2.0]])
    kaldiio.save_mat(str(tmp_path / "mean.bin"), np.float64([1, 2]))
    (tmp_path / "mean.vec").write_text(" [ 1 2 ]\n")
    for name in "mean.npy", "mean.bin", "mean.vec":
        assert read_mean(tmp_path / name).tolist() == [1, 2]
    np.save(tmp_path / "mean.npy", np.eye(2))
    with pytest.raises(ScorenormError, match="2 vectors"):
        read_mean(tmp_path / "mean.npy")
    (tmp_path / "mean.vec").write_text("[ 1 2 ]\n[ 3 4 ]\n")
    with pytest.raises(ScorenormError, match="more follows its first vector"):
        read_mean(tmp_path / "mean.vec")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.ark", b"a [ 1 2 ]\nb [ nan 2 ]\nc [ inf -inf ]", "NaN or infinite values in 'b', 'c'"),
        ("v.ark", b"a [ 1 2 ]\na [ 1 2 ]\n", "more than one vector has the id 'a'"),
        ("v.ark", b"a [ 1 2 ]\nb [ 1 2 3 ]\n", "'b' has 3 dimensions, but 'a' has 2"),
        ("v.ark", b"a [\n" + b"1 2\n" * 51 + b"]", "matrix of 51 rows, which may be frames"),
        ("v.ark", b"a [ 1 x ]\n", "'a'"),
        ("v.ark", b"a PKL" + pickle.dumps([1.0]), "never loaded"),
        ("v.ark", b"", "no vectors"),
        ("v.scp", b"\na copy-vector ark:x - |\n", "line 2: this entry is a command"),
        ("v.scp", b"a\n", "line 1: expected"),
        ("v.npz", b"PK\3\4", "cut off"),
        ("v.pkl", pickle.dumps({}), "never loaded"),
    ],
)
def test_bad_vectors_are_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ScorenormError, match=message):
        read_vectors(tmp_path / name)


def test_pickled_arrays_are_refused(tmp_path):
    np.savez(tmp_path / "v.npz", a=np.array({"a": 1}))
    with pytest.raises(ScorenormError, match="pickled"):
        read_vectors(tmp_path / "v.npz")


def test_missing_ids_are_counted_and_another_spelling_is_shown():
    assert locate(["b", "a", "b"], ["a", "b"], what="vector", path="f").tolist() == [1, 0, 1]
    with pytest.raises(ScorenormError, match=r"f: no vector for 1 of 2 ids: 'c'\. Add"):
        locate(["a", "c", "c"], ["a", "b"], what="vector", path="f")
    with pytest.raises(ScorenormError, match=r"'a-b-1' where 'a/b/1\.wav'"):
        locate(["a/b/1.wav"], ["a-b-2", "a-b-1"], what="vector", path="f")
    with pytest.raises(ScorenormError, match="look like 'x', not like 'a'"):
        locate(["a"], ["x"], what="vector", path="f")


def test_an_scp_from_before_the_ark_was_reordered_is_refused(tmp_path):
    vectors = {"a": np.ones(3, np.float32), "b": np.zeros(3, np.float32)}
    kaldiio.save_ark(str(tmp_path / "v.ark"), vectors, scp=str(tmp_path / "v.scp"))
    kaldiio.save_ark(str(tmp_path / "v.ark"), dict(reversed(vectors.items())))
    with pytest.raises(ScorenormError, match="the scp is stale"):
        read_vectors(tmp_path / "v.scp")

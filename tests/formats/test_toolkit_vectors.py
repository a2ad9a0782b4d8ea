"""Vectors in the layouts that toolkits and home-made scripts write."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import kaldiio
import numpy as np
import pandas as pd
import pytest

from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.formats.ids import locate
from scorenorm.formats.scores import read_scores
from scorenorm.formats.vector_files import vector_files
from scorenorm.formats.vectors import read_mean, read_vectors

pytestmark = pytest.mark.filterwarnings("error")

MATRIX = np.float32([[0.5, -1.5, 2], [0.25, 1, -3.5]])
BY_ID = {"007": MATRIX[0], "12": MATRIX[1]}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_read(path, names=tuple(BY_ID), **options):
    found = read_vectors(path, **options)
    assert (found.ids, found.values.tolist()) == (list(names), MATRIX.tolist())


@pytest.mark.parametrize(
    "text",
    [
        "007 0.5 -1.5 2\n12 0.25 1 -3.5\n",
        "007\t0.5 -1.5 2\n12\t0.25 1 -3.5\n",
        "uttid,v0,v1,v2\n007,0.5,-1.5,2\n12,0.25,1,-3.5\n",
        "007, 0.5, -1.5, 2\r\n12, 0.25, 1, -3.5\r\n",
        "007;0,5;-1,5;2\n12;0,25;1;-3,5\n",
        "007 0,5 -1,5 2,0\n12 0,25 1,0 -3,5\n",
        ",0,1,2\n007,0.5,-1.5,2\n12,0.25,1,-3.5\n",
        "\t0\t1\t2\n007\t0.5\t-1.5\t2\n12\t0.25\t1\t-3.5\n",
        ",speaker,file,e_0,e_1,e_2,snr\n0,s,007,0.5,-1.5,2,9.5\n1,s,12,0.25,1,-3.5,8.5\n",
        "0.5,-1.5,2,007\n0.25,1,-3.5,12\n",
        "speaker,id,v0,v1,v2\ns,007,0.5,-1.5,2\nt,12,0.25,1,-3.5\n",
        "id,duration,x,y,z\n007,3.5,0.5,-1.5,2\n12,4.5,0.25,1,-3.5\n",
        "0,1,2,3\n007,0.5,-1.5,2\n12,0.25,1,-3.5\n",
        "0,0,1,2\n007,0.5,-1.5,2\n12,0.25,1,-3.5\n",
        'id,level,embedding,gain\n007,3.5,"[0.5, -1.5, 2]",1.5\n12,4.5,"[0.25, 1, -3.5]",2.5\n',
        'id,embedding\n007,"[ 0.5 -1.5\n 2. ]"\n12,"[0.25 1.\n -3.5]"\n',
        "id,embedding\n007,0.5 -1.5 2\n12,0.25 1 -3.5\n",
        "007\t0.5,-1.5,2\n12\t0.25,1,-3.5\n",
        'id,embedding\n007,"[0.5, -1.5, 2]"\n12,"[0.25, 1, -3.5]"\n',
        "007 [0.5, -1.5, 2]\n12 [0.25, 1, -3.5]\n",
    ],
)
def test_text_tables(text):
    Path("v.csv").write_text(text)
    assert_read("v.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,0.5,1.5\nb,0.5\n", "line 2: expected 3 columns"),
        ("a 0.5 1.5\nb 0.5 1.5\nc x 1.5\n", "line 3: .*'x'"),
        ("1 7 3\n4 5 6\n", "an id or a dimension"),
        ("a b target\nc d target\n", "holds no vectors"),
        ('"', "holds no vectors"),
    ],
)
def test_bad_text_tables(text, message):
    Path("v.txt").write_text(text)
    with pytest.raises(ScorenormError, match=message):
        read_vectors("v.txt")


def test_a_header_says_whether_whole_numbers_start_with_an_id():
    for header, dimensions in ("id,v0,v1", 2), ("v0,v1,v2", 3):
        Path("v.csv").write_text(f"{header}\n1,7,3\n4,5,6\n")
        assert read_vectors("v.csv", need_ids=False).values.shape == (2, dimensions)


def test_a_folder_of_arrays_goes_by_relative_paths():
    Path("v/s").mkdir(parents=True)
    np.save("v/a.npy", MATRIX[0])
    np.save("v/s/b.npy", MATRIX[1:])
    assert_read("v", ["a", "s/b"])
    assert vector_files("v") == [Path("v/a.npy"), Path("v/s/b.npy")]
    found = locate(["s/b.wav", "a.wav"], ["a", "s/b"], what="vector", path="v", any_extension=True)
    assert found.tolist() == [1, 0]
    Path("list").write_text("007 v/a.npy\n12 v/s/b.npy\n")
    assert_read("list")


def test_ids_in_arrays():
    np.save("v.npy", MATRIX)
    np.save("names.npy", np.array([b"007", b"12"]))
    assert_read("v.npy", ids="names.npy")
    np.savez("v.npz", speakers=["s", "t"], utts=list(BY_ID), embeddings=MATRIX, seconds=[1.5, 2.5])
    assert_read("v.npz")
    np.savez("v.npz", ids=[7, 12], embeddings=MATRIX)
    assert_read("v.npz", ["7", "12"])


@pytest.mark.parametrize(
    ("name", "save"), [("c.npy", np.save), ("c.npz", np.savez), ("c.txt", np.savetxt)]
)
def test_only_a_cohort_may_lack_ids(name, save):
    save(name, MATRIX)
    assert_read(name, ["row 1", "row 2"], need_ids=False)
    with pytest.raises(ScorenormError, match=r"holds no ids.* in c\.ids"):
        read_vectors(name)
    Path("c.ids").write_text("007\n12\n")
    assert_read(name)
    assert vector_files(name) == [Path(name), Path("c.ids")]


@pytest.mark.parametrize("path", ["v.npz", "v.npy", "v.ark", "text.ark", "v.scp", "folder"])
def test_crops_are_averaged(path):
    crops = {name: np.stack([vector - 1, vector + 3, vector - 2]) for name, vector in BY_ID.items()}
    np.savez("v.npz", **crops)
    np.save("v.npy", list(crops.values()))
    np.save("ids.npy", list(crops))
    kaldiio.save_ark("v.ark", crops, scp="v.scp")
    kaldiio.save_ark("text.ark", crops, text=True)
    os.mkdir("folder")
    for name, rows in crops.items():
        np.save(f"folder/{name}.npy", rows)
    with pytest.warns(ScorenormWarning, match="crops of one utterance") as caught:
        assert_read(path)
    assert len(caught) == 1


def test_kaldi_prefixes():
    kaldiio.save_ark("vectors", BY_ID, scp="index")
    for path in "ark:vectors", "ark,s,cs:vectors", "scp:index", "vectors", "index":
        assert_read(path)
    assert vector_files("scp,p:index") == [Path("index"), Path("vectors")]
    with pytest.raises(ScorenormError, match="never run"):
        read_vectors("ark:copy-vector scp:index ark:- |")


def test_several_files_are_one_unless_they_disagree():
    kaldiio.save_ark("a.ark", {"007": MATRIX[0]})
    np.savez("b.npz", **BY_ID)
    assert_read("ark:a.ark + b.npz")
    kaldiio.save_ark("a.ark", {"007": MATRIX[1]})
    with pytest.raises(ScorenormError, match="another vector for '007'"):
        read_vectors("a.ark + b.npz")


def test_a_mean_in_plain_text():
    for shape in (3, 1), (1, 3):
        np.savetxt("mean.txt", MATRIX[0].reshape(shape))
        assert read_mean("mean.txt").tolist() == MATRIX[0].tolist()


def convert(reader, path, kind):
    """Run the line that the refusal suggests."""
    with pytest.raises(ScorenormError, match=kind) as refusal:
        reader(path)
    command = str(refusal.value).split("\n")[-1].replace("python", sys.executable, 1)
    subprocess.run(command, shell=True, check=True)


def test_the_suggested_lines_convert_vectors():
    Path("it's.bin").write_bytes(pickle.dumps(BY_ID))
    Path("v.json").write_text(json.dumps({name: row.tolist() for name, row in BY_ID.items()}))
    np.save("dict.npy", BY_ID)
    for path, kind in ("it's.bin", "pickle"), ("v.json", "JSON"), ("dict.npy", "pickle"):
        convert(read_vectors, path, kind)
        assert_read("out.npz")
        os.remove("out.npz")
    np.save("v.npy", MATRIX)
    np.save("objects.npy", np.array(list(BY_ID), object))
    convert(lambda path: read_vectors("v.npy", ids=path), "objects.npy", "pickle")
    assert_read("v.npy", ids="out.npy")


def test_the_suggested_line_converts_scores():
    table = pd.DataFrame({"model": ["007", "007"], "test": ["a", "b"], "score": [0.5, 0.25]})
    table.to_json("s.jsonl", orient="records", lines=True)
    convert(read_scores, "s.jsonl", "JSON")
    scores = read_scores("out.csv")
    assert (scores.model_ids, scores.score.tolist()) == (["007"], [0.5, 0.25])


@pytest.mark.parametrize("reader", [read_scores, read_vectors])
def test_hdf5_is_named(reader):
    Path("data").write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(100))
    with pytest.raises(ScorenormError, match=r"(?s)an HDF5 file.*h5py"):
        reader("data")

"""A damaged file gives a result or our own error. All files here are synthetic."""

import struct
from contextlib import suppress
from itertools import islice
from pathlib import Path

import kaldiio
import numpy as np
import pytest
from mutations import mutants

from scorenorm.backends.kaldi import read_kaldi_backend
from scorenorm.corpora.readers import read_corpus
from scorenorm.errors import ScorenormError
from scorenorm.formats.trials import read_trials
from scorenorm.formats.vector_stream import stream_vectors
from scorenorm.formats.vectors import read_vectors

pytestmark = pytest.mark.filterwarnings("error", "ignore::scorenorm.errors.ScorenormWarning")

TRIALS = [(f"s{n % 3}/a.wav", f"s{n % 4}/t{n}.wav", n % 3 == n % 4) for n in range(12)]
LISTS = {
    "voxceleb": "".join(f"{same:d} {model} {test}\n" for model, test, same in TRIALS),
    "kaldi": "".join(f"{m} {t} {'target' if same else 'nontarget'}\n" for m, t, same in TRIALS),
    "trials.csv": "model,test,label\n" + "".join(f'"{m}",{t},{same}\n' for m, t, same in TRIALS),
    "v.csv": "id,v0,v1\n" + "".join(f"u{n},{n / 8},-1.5\n" for n in range(4)),
    "v.txt": "".join(f"u{n} [{n / 8} -1.5]\n" for n in range(4)),
    "a.stm": ";; a comment\na A ann 0.5 2 <o,f2,female> good evening\na A bob 1.5 4 hello\n"
    "a B inter_segment_gap 2 3 <o,,unknown>\nb 1 ann 0 1\n",
    "a.rttm": "SPKR-INFO a 1 <NA> <NA> <NA> adult_male bob <NA>\n"
    "SPEAKER a 1 0.5 2 <NA> <NA> bob <NA> <NA>\nSPEAKER a 1 2 3 <NA> <NA> ann 0.9\n"
    "SPEAKER b 2 0 1 <NA> <NA> spk0 <NA>\n",
}


def kaldi_array(values, text):
    if text:
        rows = "\n".join(" ".join(map(str, row)) for row in np.atleast_2d(values))
        return f" [ {rows} ]\n".encode()
    sizes = b"".join(struct.pack("<bi", 4, size) for size in values.shape)
    return (b"DV " if values.ndim == 1 else b"DM ") + sizes + values.tobytes()


def write_files(text):
    rng, start = np.random.default_rng(0), b"" if text else b"\0B"
    mean, lda, *plda = (
        kaldi_array(rng.uniform(size=shape).round(3), text) for shape in (4, (3, 5), 3, (3, 3), 3)
    )
    Path("mean.vec").write_bytes(start + mean)
    Path("transform.mat").write_bytes(start + lda)
    Path("plda").write_bytes(b"".join([start, b"<Plda> ", *plda, b"</Plda> "]))
    shapes = {"a": 3, "b": 3, "c": (2, 3), "d": 3}
    vectors = {name: np.float32(rng.normal(size=shape)) for name, shape in shapes.items()}
    kaldiio.save_ark("v.ark", vectors, scp="v.scp", text=text)
    for name, content in (LISTS | {"a.wav": "", "b.wav": ""}).items():
        Path(name).write_text(content)


def backend(_):
    assert all(np.isfinite(part).all() for part in vars(read_kaldi_backend(Path())).values())


def vectors(name):
    for path in "v.ark", "v.scp":
        with suppress(ScorenormError):  # so that the other reader gets its turn
            list(stream_vectors(path))
    for path in dict.fromkeys(["v.scp", name]):
        ids, values = read_vectors(path)
        assert len(ids) == len(values) and np.isfinite(values).all()


def trials(name):
    listed = read_trials(name)
    assert len(listed.model) == len(listed.test) == len(listed.target)


def turns(name):
    rows = read_corpus(name.partition(".")[2], Path(name)).utterances
    assert all(0 <= row.start < row.end for row in rows)


CASES = [
    *((backend, name, text) for name in ("mean.vec", "transform.mat", "plda") for text in (0, 1)),
    *((vectors, name, text) for name in ("v.ark", "v.scp") for text in (0, 1)),
    *((vectors, name, 1) for name in ("v.csv", "v.txt")),
    *((trials, name, 1) for name in ("voxceleb", "kaldi", "trials.csv")),
    *((turns, name, 1) for name in ("a.stm", "a.rttm")),
]


@pytest.mark.parametrize(("read", "name", "text"), CASES)
def test_a_mutated_file_is_read_or_refused(tmp_path, monkeypatch, read, name, text):
    monkeypatch.chdir(tmp_path)
    write_files(text)
    read(name)
    refused = 0
    for content in islice(mutants(Path(name).read_bytes()), 200):
        Path(name).unlink()  # an earlier mutant may still be mapped
        Path(name).write_bytes(content)
        try:
            read(name)
        except ScorenormError:
            refused += 1
    assert 20 < refused < 200


@pytest.mark.parametrize("text", [False, True])
def test_values_that_overflow_are_streamed_without_numpys_warnings(tmp_path, text):
    ark = tmp_path / "v.ark"
    kaldiio.save_ark(str(ark), {"crops": np.float32([[np.inf, 3e38], [-np.inf, 3e38]])}, text=text)
    with ark.open("a") as file:
        file.write("large [ 1e39 1e39 ]\n")
    assert [np.isfinite(vector).any() for _, vector in stream_vectors(ark)] == [False, False]

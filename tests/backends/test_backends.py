"""WCCN and PLDA against their definitions, scikit-learn and Kaldi's programs."""

import shutil
import subprocess
from pathlib import Path

import kaldiio
import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from vectors import save, write

from scorenorm.backends import scatter
from scorenorm.backends.base import load_backend, save_backend
from scorenorm.backends.kaldi import read_kaldi_backend
from scorenorm.backends.plda import Plda
from scorenorm.backends.wccn import Wccn
from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.store.artifact import Artifact, write_artifact
from scorenorm.systems.embeddings.training import BackendSettings, make_backend

random = np.random.RandomState(0)  # numpy promises never to change this generator
SPEAKERS = random.permutation(np.repeat(np.arange(30), np.arange(30) % 6 + 2))
TRAIN = np.float32(
    (random.normal(size=(30, 8))[SPEAKERS] + random.normal(size=(len(SPEAKERS), 8)))
    @ random.normal(size=(8, 8))
    + 1
)
DOMAIN, MODELS, TESTS = (
    np.float32(random.normal(2, np.arange(1, 9), size=(count, 8))) for count in (40, 3, 2)
)
COUNTS = np.array([1, 3, 10])

# What Kaldi 5.5 printed for RECIPE, by model and then test.
KALDI = {
    "plda": [-7.902961, 2.423765, 3.121881, -8.700117, 3.66748, -11.78341],
    "adapted": [-1.828246, 1.479284, -1.041733, -2.430062, 3.084034, -3.352838],
}
RECIPE = """
set -e
ivector-mean ark:train.ark mean.vec
ivector-compute-lda --binary=$BINARY --dim=5 \
    "ark:ivector-subtract-global-mean ark:train.ark ark:- |" ark:utt2spk transform.mat
ready() {
    echo "ark:ivector-subtract-global-mean $1 ark:$2.ark ark:- |" \
        "transform-vec transform.mat ark:- ark:- | ivector-normalize-length ark:- ark:- |"
}
score() {
    ivector-plda-scoring --num-utts=ark:counts $1 "$(ready $2 models)" "$(ready $2 tests)" \
        trials $1.scores
}
ivector-compute-plda --binary=$BINARY ark:spk2utt "$(ready mean.vec train)" plda
score plda mean.vec
ivector-mean ark:domain.ark domain.vec
ivector-adapt-plda --within-covar-scale=0.75 --between-covar-scale=0.25 plda \
    "$(ready domain.vec domain)" adapted
score adapted domain.vec
"""


def scores_of(backend):
    models, tests = backend.transform(MODELS.copy(), COUNTS), backend.transform(TESTS.copy())
    return backend.score_by_model(models, tests).ravel()


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in {"train": TRAIN, "domain": DOMAIN, "models": MODELS, "tests": TESTS}.items():
        save(f"{name}.ark", {f"{name}{index}": row for index, row in enumerate(rows)})
    write("utt2spk", [(f"train{index}", speaker) for index, speaker in enumerate(SPEAKERS)])


@pytest.mark.parametrize("adapt", [None, "domain.ark"])
def test_training_and_adaptation_give_kaldis_scores(files, adapt):
    settings = {"train": "train.ark", "train_speakers": "utt2spk", "lda_dim": 5, "adapt": adapt}
    backend = make_backend(BackendSettings("plda", **settings)).backend
    assert scores_of(backend) == pytest.approx(KALDI["adapted" if adapt else "plda"], abs=1e-4)


@pytest.mark.skipif(not shutil.which("ivector-compute-plda"), reason="Kaldi is not on the PATH")
@pytest.mark.parametrize("binary", ["true", "false"])
def test_kaldis_own_programs_give_those_scores_and_files_that_do(files, binary):
    write(
        "spk2utt", [(s, *(f"train{i}" for i in np.flatnonzero(s == SPEAKERS))) for s in range(30)]
    )
    write("counts", [(f"models{index}", count) for index, count in enumerate(COUNTS)])
    write("trials", [(f"models{model}", f"tests{test}") for model in range(3) for test in range(2)])
    subprocess.run(["bash", "-c", f"BINARY={binary}{RECIPE}"], check=True, capture_output=True)
    for name, adapt in (("plda", None), ("adapted", "domain.ark")):
        theirs = np.loadtxt(f"{name}.scores", usecols=2)
        backend = make_backend(BackendSettings("plda", kaldi_backend=".", adapt=adapt)).backend
        assert scores_of(backend) == pytest.approx(theirs, abs=1e-4)
        assert theirs == pytest.approx(KALDI[name], abs=1e-4)


def test_real_files_from_kaldi_give_its_scores(real_data):
    folder = real_data / "mixed"
    backend = read_kaldi_backend(folder / "kaldi")
    vectors = dict(kaldiio.load_ark(str(folder / "campplus.eval.ark")))
    *sides, theirs = np.loadtxt(folder / "kaldi" / "scores.txt", dtype=str).T
    models, tests = (backend.transform(np.array([vectors[n] for n in side])) for side in sides)
    errors = backend.score_pairs(models, tests) - theirs.astype(float)
    assert np.abs(errors).max() < 1e-4 * theirs.astype(float).std()


@pytest.mark.parametrize("shrinkage", [0, 0.5, 1])
@pytest.mark.parametrize("rows_at_once", [3, 4096])
def test_wccn_is_the_cosine_under_the_shrunk_covariance(shrinkage, rows_at_once, monkeypatch):
    monkeypatch.setattr(scatter, "ROWS_AT_ONCE", rows_at_once)
    units = [(v - TRAIN.mean(axis=0)) / np.linalg.norm(v - TRAIN.mean(axis=0)) for v in TRAIN]
    offsets = [
        u - np.mean(units, 0, where=(s == SPEAKERS)[:, None])
        for u, s in zip(units, SPEAKERS, strict=True)
    ]
    within = np.cov(offsets, rowvar=False)
    metric = np.linalg.inv((1 - shrinkage) * within + shrinkage * np.trace(within) / 8 * np.eye(8))
    expected = [
        m @ metric @ t / np.sqrt(m @ metric @ m * (t @ metric @ t))
        for m in MODELS - TRAIN.mean(axis=0)
        for t in TESTS - TRAIN.mean(axis=0)
    ]
    backend = Wccn.fit(TRAIN, SPEAKERS, shrinkage=shrinkage)
    assert scores_of(backend) == pytest.approx(expected, abs=1e-5)


def test_lda_has_the_directions_of_scikit_learns():
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(np.float64(TRAIN), SPEAKERS).scalings_
    ours = Plda.fit(TRAIN, SPEAKERS, lda_dim=5).lda[:, :-1]
    np.testing.assert_allclose(np.abs(ours), np.abs(theirs[:, :5].T), rtol=1e-3, atol=1e-4)


def test_a_plda_score_is_the_likelihood_ratio_of_one_speaker_against_two():
    backend = Plda.fit(TRAIN, SPEAKERS, lda_dim=5)
    between, within = np.diag(backend.psi), np.eye(5)

    def latent(vector, count):
        reduced = backend.lda[:, :-1] @ (vector - backend.mean)
        point = backend.basis @ (reduced * np.sqrt(5) / np.linalg.norm(reduced) - backend.centre)
        return point * np.sqrt(5 / (point @ np.linalg.solve(between + within / count, point)))

    def ratio(model, count, test):
        pair = np.concatenate([latent(model, count), latent(test, 1)])
        same, other = (
            np.block([[between + within / count, shared], [shared, between + within]])
            for shared in (between, 0 * between)
        )
        return multivariate_normal.logpdf(pair, cov=same) - multivariate_normal.logpdf(
            pair, cov=other
        )

    expected = [ratio(m, n, t) for m, n in zip(MODELS, COUNTS, strict=True) for t in TESTS]
    assert scores_of(backend) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("kind", [Wccn, Plda])
def test_every_way_to_score_agrees_also_after_saving(kind, tmp_path):
    with write_artifact(tmp_path / "saved.npz") as out:
        save_backend(out, fitted := kind.fit(TRAIN, SPEAKERS))
    backend = load_backend(Artifact(tmp_path / "saved.npz"))
    models, tests = backend.transform(MODELS.copy(), COUNTS), backend.transform(TESTS.copy())
    expected = pytest.approx(scores_of(fitted), abs=1e-5)
    assert backend.score(models, tests).T.ravel() == expected
    assert backend.score_pairs(models.repeat(2, axis=0), np.tile(tests, (3, 1))) == expected
    for symmetric in (backend.closeness(models, models), backend.score(tests, tests)):
        np.testing.assert_allclose(symmetric, symmetric.T, atol=1e-5)


@pytest.mark.parametrize("kind", [Wccn, Plda])
def test_a_dimension_that_never_varies_is_left_out_with_a_warning(kind):
    def padded(vectors):
        return np.column_stack([vectors, np.zeros(len(vectors), np.float32)])

    with pytest.warns(ScorenormWarning, match="only 8 of their 9 dimensions"):
        backend = kind.fit(padded(TRAIN), SPEAKERS, shrinkage=0)
    models, tests = backend.transform(padded(MODELS), COUNTS), backend.transform(padded(TESTS))
    expected = scores_of(kind.fit(TRAIN, SPEAKERS, shrinkage=0))
    assert backend.score_by_model(models, tests).ravel() == pytest.approx(expected, abs=1e-3)


def test_fewer_utterances_than_dimensions_give_finite_scores():
    with pytest.warns(ScorenormWarning, match="only 4 of their 8 dimensions"):
        assert np.isfinite(scores_of(Plda.fit(TRAIN[:8], np.arange(8) // 2))).all()


@pytest.mark.parametrize(
    ("vectors", "speakers", "lda_dim", "message"),
    [
        (TRAIN, np.arange(len(TRAIN)) % 4, 5, "`lda_dim` is 5, but 4 training .* at most 3"),
        (TRAIN, SPEAKERS, 9, "8 dimensions give at most 8"),
        (TRAIN, SPEAKERS % 2, None, "3 training speakers"),
        (TRAIN, SPEAKERS * 0, None, "of 1 speakers"),
        (TRAIN, np.arange(len(TRAIN)), None, "not speaker means"),
        (TRAIN[SPEAKERS], SPEAKERS, None, "do not vary within any speaker"),
    ],
)
def test_training_sets_that_cannot_work_are_refused(vectors, speakers, lda_dim, message):
    with pytest.raises(ScorenormError, match=message):
        Plda.fit(vectors, speakers, lda_dim=lda_dim)


def write_kaldi_text(
    plda="<Plda>  [ 0 0 ]\n [\n  1 0\n  0 1 ]\n [ 3 1 ]\n</Plda> ", lda="2 0\n0 2"
):
    Path("plda").write_text(plda)
    Path("transform.mat").write_text(f" [\n{lda} ]\n")
    Path("mean.vec").write_text(" [ 1 1 ]\n")


def test_a_transform_may_have_an_offset_or_not(files):
    for lda, expected in (("2 0\n0 2", [0.6, 0.8]), ("2 0 2\r\n0 2 -2", [0.8, 0.6])):
        write_kaldi_text(lda=lda)
        vectors = read_kaldi_backend(Path()).transform(np.float32([[4, 5]]))
        assert vectors[0] == pytest.approx([*expected, 1])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"lda": "2 0 0 0\n0 2 0 0"}, "does not lead from the 2 dimensions"),
        ({"lda": "2 0\n0"}, "rows differ in length"),
        ({"lda": "2 nan\n0 2"}, "NaN"),
        ({"plda": "<Plda> [ 0 ] [ 1 ] [ -1 ] </Plda>"}, "variance is negative"),
        ({"plda": "<Plda> [ 0 0 ] [ 1 0"}, "byte 14: expected a Kaldi vector or matrix"),
        ({"plda": "\0B<Plda> DV \4zzzz"}, "cut off"),
        ({"plda": ""}, "expected <Plda>"),
    ],
)
def test_damaged_kaldi_files_are_named(files, damage, message):
    write_kaldi_text(**damage)
    with pytest.raises(ScorenormError, match=message):
        read_kaldi_backend(Path())


def test_the_sre16_recipes_two_folders_are_read_as_they_are(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = {
        "combined/transform.mat": "[\n2 0\n0 2 ]",
        "combined/plda": "<Plda> [ 0 0 ] [\n1 0\n0 1 ] [ 3 2 ] </Plda>",
        "major/mean.vec": "[ 1 7 ]",
        "major/plda_adapt": "<Plda> [ 0 0 ] [\n1 0\n0 1 ] [ 5 4 ] </Plda>",
        "other/mean.vec": "[ 0 0 ]",
    }
    for path, text in texts.items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(text)

    def read(paths, **options):
        backend = read_kaldi_backend(paths, **options)
        return [*backend.mean, *backend.psi]

    assert read("combined + major") == read("major + combined") == [1, 7, 5, 4]
    assert read("combined + major/mean.vec") == [1, 7, 3, 2]
    assert read("combined + major", adapted=False) == [1, 7, 3, 2]
    with pytest.raises(ScorenormError, match=r"with mean\.vec.*join them"):
        read("combined")
    with pytest.raises(ScorenormError, match="could be meant"):
        read("combined + major + other")

import re
from pathlib import Path

import pytest

from scorenorm.errors import ScorenormError
from scorenorm.pipeline.config.check import check_config
from scorenorm.pipeline.config.files import pointing_at, read_config_file

from launching import ROOT

CONFIG = """\
corpora:
  talk: {format: synthetic, layout: stm, speakers: 8}
experiments:
  one:
    task: open_set
    corpus: talk
    protocol: {enrolled: 4, unknown: 4}
    systems:
      gmm: {type: gmm, components: 2}
    methods: [none, tnorm, ucn]
    cohort_sizes: [1, 3]
"""


@pytest.fixture
def checked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def check(old="", new=""):
        assert old in CONFIG
        path = Path("my.yaml")
        path.write_text(CONFIG.replace(old, new, 1), "utf-8")
        with pointing_at([path]):
            return check_config(read_config_file(path))

    return check


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", "\ufeff"),
        ("open_set", "Open-Set"),
        ("type: gmm", "type: GMM"),
        ("[none, tnorm, ucn]", "UCN, T-norm, None"),
        ("[1, 3]", "3, 1, 3"),
        ("components: 2", "components: '2', features: LPCC"),
        ("    task:", "    world:\n    task:"),
    ],
)
def test_other_spellings_mean_the_same(checked, old, new):
    assert checked(old, new).resolved() == checked().resolved()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("experiments", "experiment", ":3: experiment: unknown key. Did you mean `experiments`"),
        ("components", "component", ":9: experiments.one.systems.gmm.component: unknown key. Did"),
        ("components: 2", "features: {hop: 5}", "features.hop: unknown key. Did you mean `hop_ms`"),
        ("components: 2", "components: 0", "components: it should be greater than or equal to 1"),
        ("components: 2", "components: []", "`components` is an empty list"),
        ("type: gmm", "type: gmm_map", "or `top_components` or `world_components`?"),
        ("type: gmm", "type: gnm", "`gnm` is not a type of system. Did you mean `gmm`"),
        ("corpus: talk", "corpus: tlak", ":6: experiments.one.corpus: `corpora` has no `tlak`"),
        ("    corpus: talk\n", "", "Add `corpus`, `trials`"),
        ("synthetic, layout: stm, speakers: 8", "stm, path: gone", "path: gone does not exist"),
        ("synthetic", "libri_speech", "Did you mean `librispeech`"),
        ("tnorm", "wmn", "`wmn` needs a world model's scores, which system `gmm` lacks"),
        ("tnorm", "tnorm_state", "`tnorm_state` is not a method of the open_set task"),
        ("[1, 3]", "[4, 5]", ":11: experiments.one.cohort_sizes: size 4 is above the 3 models"),
        ("[1, 3]", "[0.5]", "is not a list of sizes"),
        ("    methods", "    task: prompted\n    methods", "one.task is already set on line 5"),
        ("    task", "\ttask", "my.yaml:5: not valid YAML"),
        ("{enrolled: 4, unknown: 4}", "&loop {enrolled: *loop}", "YAML alias that repeats itself"),
        ("corpora", "results: '{x}'\ncorpora", ":1: results: Snakemake reads { } < > in a path"),
        (CONFIG, "", "made of `key: value` lines"),
    ],
)  # fmt: skip
def test_a_fault_is_named_with_its_line_and_key(checked, old, new, message):
    with pytest.raises(ScorenormError, match=re.escape(message)):
        checked(old, new)


def test_lists_sweep_every_combination(checked):
    config = checked("components: 2", "features: {coefficients: [12, 20]}, components: [2, 8]")
    variants = config.experiments["one"].systems["gmm"]
    assert {name: (s.components, s.features.coefficients) for name, s in variants.items()} == {
        f"components={m} features.coefficients={n}": (m, n) for m in (2, 8) for n in (12, 20)
    }


def test_without_methods_all_that_the_systems_can_feed_run(checked):
    methods = checked("    methods: [none, tnorm, ucn]\n", "").experiments["one"].settings.methods
    assert set(methods) == {"none", "cn", "ucn", "tnorm"}


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/*.yaml")), ids=lambda path: path.name)
def test_the_bundled_configs_lack_only_their_data(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in sorted(re.findall(r"data/[\w./]+", path.read_text()), key=len, reverse=True):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    given = read_config_file(path)
    assert check_config(given).experiments.keys() == given["experiments"].keys()

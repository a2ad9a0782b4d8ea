"""The names in the release's docs are still there. test_golden.py holds the tables' columns."""

import json
from pathlib import Path

import pytest

from scorenorm.features.settings import Features
from scorenorm.pipeline.config import corpus, experiment
from scorenorm.protocols import settings as protocol

from launching import ROOT
from release import surface

RELEASED = json.loads(Path(__file__).with_name("surface.json").read_text())
SECTIONS = {
    "top level": experiment.TopLevel,
    "experiment": experiment.Experiment,
    "local corpus": corpus.LocalCorpus,
    "downloaded corpus": corpus.DownloadedCorpus,
    "synthetic corpus": corpus.GeneratedCorpus,
    "protocol": protocol.SpeakerProtocol,
    "protocol beside trials": protocol.WorldProtocol,
    "prompted protocol": protocol.PromptedProtocol,
    "features": Features,
}


def lost(released, present):
    found = {key: set(names) - set(present.get(key, ())) for key, names in released.items()}
    return {key: names for key, names in found.items() if names}


def test_released_calls_still_bind_with_the_same_defaults():
    present = surface.functions()
    for name, parameters in RELEASED["functions"].items():
        now = {each.split()[0]: each for each in present[name]}
        for position, old in enumerate(parameters):
            parameter, kind, default = old.split(" ", 2)
            assert parameter in now, name
            _, new_kind, new_default = now[parameter].split(" ", 2)
            assert new_kind in (kind, "POSITIONAL_OR_KEYWORD"), (name, parameter)
            by_name = kind in ("KEYWORD_ONLY", "VAR_KEYWORD")
            assert by_name or list(now).index(parameter) == position, name
            assert default in ("required", new_default), (name, parameter)
        required = {each for each in now.values() if each.endswith(" required")}
        names = {each.split()[0] for each in parameters}
        assert {each.split()[0] for each in required if "VAR_" not in each} <= names, name


def test_public_objects_keep_their_attributes():
    assert not lost(RELEASED["attributes"], surface.attributes())


@pytest.mark.parametrize("name", RELEASED["commands"])
def test_a_command_keeps_its_arguments_and_flags(name):
    old, new = RELEASED["commands"][name], surface.commands()[name]
    assert len(new["arguments"]) >= len(old["arguments"])
    assert set(new["flags"]) >= set(old["flags"])
    assert set(new["required"]) <= set(old["required"])


def test_every_config_key_stays():
    assert not lost(RELEASED["config_keys"], surface.config_keys(SECTIONS))


def test_every_documented_rule_keeps_its_name(tmp_path):
    assert set(surface.rules(ROOT / "Snakefile", tmp_path)) >= set(RELEASED["rules"])

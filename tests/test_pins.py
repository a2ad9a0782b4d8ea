import yaml

from scorenorm.store.code import LIBRARIES

from launching import ROOT


def test_the_conda_environment_has_the_versions_that_keys_record():
    environment = yaml.safe_load((ROOT / "envs" / "scorenorm.yaml").read_text())
    pins = environment["dependencies"][-1]["pip"]
    assert set(pins) <= set((ROOT / "envs" / "requirements.txt").read_text().splitlines())
    assert {pin.partition("==")[0] for pin in pins} >= LIBRARIES

"""Runs the examples in the package's docstrings, importing only modules that have some."""

import doctest
from importlib import import_module

import pytest

from launching import ROOT

MODULES = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "src" / "scorenorm").rglob("*.py"))
    if b">>> " in path.read_bytes()
]


@pytest.mark.parametrize("name", MODULES)
def test_examples_print_what_they_show(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # an example may write files
    failed, attempted = doctest.testmod(import_module(name), verbose=False)
    assert attempted and not failed

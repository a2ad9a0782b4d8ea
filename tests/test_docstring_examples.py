"""Runs the examples in the package's docstrings, importing only modules that have some."""

import doctest
import inspect
from importlib import import_module

import pytest

import scorenorm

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


def test_every_public_function_has_an_example():
    public = (getattr(scorenorm, name) for name in scorenorm.__all__)
    functions = [each for each in public if inspect.isroutine(each)]
    assert functions
    assert [each.__name__ for each in functions if ">>> " not in (each.__doc__ or "")] == []

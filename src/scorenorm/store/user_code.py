"""Imports a user's "module:function", and finds the files behind it. Planning uses it, so no numpy.

`kind` is what messages call the function: a method or an extractor.
"""

import ast
import importlib
import inspect
import os
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import resolve_name, spec_from_file_location
from pathlib import Path
from types import CodeType
from typing import Any

from scorenorm.errors import ScorenormError, likely_meant


def plugin_files(name: str, kind: str = "method") -> list[str]:
    """The user's files that decide a plug-in's output."""
    with imported(name, kind) as function:
        declared = getattr(function, "files", [])
    data = [declared] if isinstance(declared, str | os.PathLike) else declared
    if missing := [path for path in data if not os.path.isfile(path)]:
        raise ScorenormError(f"{kind} `{name}`: {missing[0]}, named in its `files`, is not a file.")
    here = Path.cwd()
    code = _sources(name.partition(":")[0]).values()
    paths = [path.relative_to(here) if path.is_relative_to(here) else path for path in code]
    return sorted(map(str, [*paths, *data]))


@contextmanager
def imported(name: str, kind: str = "method") -> Iterator[Callable[..., Any]]:
    """The function as its files read now, whatever was imported or compiled before."""
    module, _, attribute = name.partition(":")
    if not all(part.isidentifier() for part in [*module.split("."), attribute]) or (
        module.endswith(".py")
    ):
        raise ScorenormError(
            f"{kind} `{name}`: write a plug-in as `module:function`. For the function `shrunk` "
            "in methods/mine.py, that is `methods.mine:shrunk`."
        )
    sources = _sources(module)
    if module not in sources:
        raise ScorenormError(
            f"{kind} `{name}`: there is no {module.replace('.', '/')}.py in the working folder, "
            f"{Path.cwd()}, and no such module is installed."
        )
    with _importing_afresh(sources):
        with blaming(name, kind):
            loaded = importlib.import_module(module)
        if not callable(function := getattr(loaded, attribute, None)):
            kinds = inspect.isfunction, inspect.isclass
            known = [key for key, value in vars(loaded).items() if any(k(value) for k in kinds)]
            raise ScorenormError(
                f"{kind} `{name}`: {sources[module]} has no function `{attribute}`. "
                + likely_meant(attribute, known)
            )
        yield function


@contextmanager
def blaming(name: str, kind: str = "method") -> Iterator[None]:
    """Turn whatever the user's code raises into a message with their file and line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        theirs = {str(path) for path in _sources(name.partition(":")[0]).values()}
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in theirs]
        place = f" at {frames[-1].filename}, line {frames[-1].lineno}" if frames else ""
        raise ScorenormError(
            f"{kind} `{name}` failed{place}: {type(error).__name__}: {error}"
        ) from error


def _sources(module: str) -> dict[str, Path]:
    """The files of `module` and of the user's modules that its import statements reach."""
    everywhere = [Path.cwd(), *(Path(entry).absolute() for entry in sys.path)]
    standard = sysconfig.get_path("stdlib")
    local = [
        folder
        for folder in everywhere
        if not {"site-packages", "dist-packages"} & set(folder.parts)
        and not folder.is_relative_to(standard)
    ]
    found: dict[str, Path] = {}
    waiting, seen = [module], {""}
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        if name in seen or top == "scorenorm":
            continue
        seen.add(name)
        waiting.append(name.rpartition(".")[0])
        roots = everywhere if top == module.partition(".")[0] else local
        stems = [root.joinpath(*name.split(".")) for root in roots]
        paths = (p for stem in stems for p in (stem / "__init__.py", stem.with_suffix(".py")))
        if path := next(filter(Path.is_file, paths), None):
            found[name] = path
            with suppress(SyntaxError, ValueError, ImportError):  # importing it will say so
                waiting.extend(_imports(name, path))
    return found


def _imports(name: str, path: Path) -> Iterator[str]:
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{parent}.{alias.name}" for alias in node.names)


class _UncachedLoader(SourceFileLoader):
    """A .pyc file is trusted by size and mtime, so it can outlive an edit."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class _Finder:
    def __init__(self, sources: dict[str, Path]) -> None:
        self._sources = sources

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in self._sources:
            return None
        file = str(self._sources[name])
        return spec_from_file_location(name, file, loader=_UncachedLoader(name, file))


@contextmanager
def _importing_afresh(sources: dict[str, Path]) -> Iterator[None]:
    finder, folder = _Finder(sources), os.getcwd()
    # Folders without __init__.py too, since they keep their modules as attributes.
    names = {name.rsplit(".", up)[0] for name in sources for up in range(name.count(".") + 1)}
    earlier = {name: sys.modules.pop(name) for name in names if name in sys.modules}
    sys.meta_path.insert(0, finder)
    sys.path.insert(0, folder)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(folder)
        sys.meta_path.remove(finder)
        for name in names:
            sys.modules.pop(name, None)
        sys.modules.update(earlier)

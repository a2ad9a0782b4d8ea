"""A digest of the code behind a module, so that an edit or an upgrade reruns what it affects."""

import ast
import os
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

from scorenorm.store.digests import FileCache, digest_of, file_digest
from scorenorm.user_cache import cache_folder

PACKAGE = Path(__file__).parents[1]
_EDITION = [file_digest(PACKAGE / "store" / name) for name in ("code.py", "libraries.py")]


def installation_cache() -> Path:
    """Shared by all results folders, since parsing the package takes a second."""
    return Path(cache_folder(), "scorenorm", f"code-{digest_of(str(PACKAGE))}.json")


class _Module(NamedTuple):
    tree: str
    source: str
    imports: list[str]


class CodeDigests(FileCache):
    """Covers the syntax trees of a module and of all that it imports from this package.

    Comments, docstrings and layout do not count. The versions of the libraries that these modules
    import do, and so do files beside a module with the same stem, such as templates.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path, f"{sys.version_info[:2]} {_EDITION}")
        self._modules: dict[str, _Module | None] = {}
        self._closures: dict[str, dict[str, _Module]] = {}
        self._installed = ""

    def digest(self, module: str) -> str:
        trees = {name: part.tree for name, part in self._closure(module).items()}
        return digest_of([trees, self.versions(self.libraries(module))])

    def libraries(self, module: str) -> set[str]:
        """The top-level third-party modules that it imports, directly or through this package."""
        imports = {name for part in self._closure(module).values() for name in part.imports}
        return {name for name in imports if "." not in name} - sys.stdlib_module_names

    def versions(self, libraries: set[str]) -> dict[str, str]:
        """By distribution, including those that the libraries require."""
        from scorenorm.store.libraries import installation_stamp, library_versions  # slow for jobs

        self._installed = self._installed or installation_stamp()
        found = [self.stamped(n, self._installed, partial(library_versions, n)) for n in libraries]
        return dict(sorted(item for each in found for item in each.items()))

    def source_digest(self, module: str) -> str:
        """A digest of the files' bytes, since another Python may build different trees."""
        return digest_of({name: part.source for name, part in self._closure(module).items()})

    def _closure(self, module: str) -> dict[str, _Module]:
        if module not in self._closures:
            parts: dict[str, _Module] = {}
            waiting = [module]
            while waiting:
                name = waiting.pop()
                if name not in self._modules:
                    self._modules[name] = self._read(name)
                if name not in parts and (described := self._modules[name]):
                    parts[name] = described
                    waiting += described.imports
            if module not in parts:
                raise ModuleNotFoundError(module)
            self._closures[module] = parts
        return self._closures[module]

    def _read(self, module: str) -> _Module | None:
        if not module.startswith(f"{PACKAGE.name}."):
            return None
        stem = os.path.join(PACKAGE, *module.split(".")[1:])
        if os.path.isfile(f"{stem}.py"):
            path = f"{stem}.pyi" if os.path.isfile(f"{stem}.pyi") else f"{stem}.py"
            tree, source, imports = self.value(path, _parse)
            folder, name = os.path.split(stem)
            companions = [
                file_digest(os.path.join(folder, other))
                for other in sorted(os.listdir(folder))
                if other.startswith(f"{name}.") and not other.endswith((".py", "~"))
            ]
            return _Module(digest_of([tree, companions]), digest_of([source, companions]), imports)
        if os.path.isfile(f"{stem}/__init__.py"):
            return _Module(*self.value(f"{stem}/__init__.py", _parse))
        return None


def _parse(path: Path) -> _Module:
    tree = ast.parse(path.read_bytes())
    imports = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            # Only the stub of the public names has relative imports.
            parent = f"{PACKAGE.name}.{node.module}" if node.level else node.module
            imports |= {parent} | {f"{parent}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[1:] if ast.get_docstring(node) else node.body
    own = {name for name in imports if name.startswith(f"{PACKAGE.name}.")}
    libraries = {name.partition(".")[0] for name in imports} - {PACKAGE.name}
    return _Module(digest_of(ast.dump(tree)), file_digest(path), sorted(own | libraries))

"""Reads config files, and finds the line that sets each key."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from scorenorm.errors import ScorenormError
from scorenorm.formats.text import is_pipe
from scorenorm.pipeline.config.problems import ConfigError, Keys

MAX_BYTES = 1_000_000
MAX_LEVELS = 100  # the config's own limits are tighter; these two protect the YAML reader


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        """PyYAML lets Python's own errors through for values such as 2024-13-45 or `!!int x`."""
        if isinstance(node.value, str) and "\0" in node.value:  # no path can hold one
            problem = "in double quotes, \\0 is a null character"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, TypeError, OverflowError) as error:
            problem = "a date, number or tagged value is not valid"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from error


def read_config_file(path: Path) -> dict[str, Any]:
    """Read a config. A repeated key is refused, where PyYAML would silently keep the last."""
    _key_lines(path)
    with _reporting_yaml_errors(path):
        return yaml.load(_content(path), _Loader)


@contextmanager
def pointing_at(paths: Sequence[Path]) -> Iterator[None]:
    """Start the message of a ConfigError with the file and line of its key."""
    lines = {keys: f"{path}:{line}" for path in paths for keys, line in _key_lines(path).items()}
    try:
        yield
    except ConfigError as error:
        for depth in range(len(error.keys), 0, -1):
            if place := lines.get(error.keys[:depth]):
                raise ScorenormError(f"{place}: {error}") from error
        raise


def _content(path: Path) -> str:
    content = _read_once(path) if is_pipe(path) else _read(path)
    if len(content) > MAX_BYTES:
        raise ScorenormError(f"{path}: over {MAX_BYTES:,} bytes, too large for a config.")
    return content.decode("utf-8-sig")  # Snakemake reads no other encoding


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)


_read_once = cache(_read)


def _key_lines(path: Path) -> dict[Keys, int]:
    with _reporting_yaml_errors(path):
        root = yaml.compose(_content(path), yaml.SafeLoader)
    if not isinstance(root, yaml.MappingNode):
        raise ScorenormError(
            f"{path}: a config is made of `key: value` lines. `scorenorm init` writes an example."
        )
    _refuse_endless_aliases(root, path)
    lines: dict[Keys, int] = {}
    seen = {id(root)}
    waiting: list[tuple[Keys, yaml.MappingNode]] = [((), root)]
    while waiting:
        parents, mapping = waiting.pop(0)
        for key, value in mapping.value:
            keys, line = (*parents, str(key.value)), key.start_mark.line + 1
            if keys in lines and key.value != "<<":
                raise ScorenormError(
                    f"{path}:{line}: {'.'.join(keys)} is already set on line {lines[keys]}. "
                    "Remove or rename one of them."
                )
            lines[keys] = line
            if isinstance(value, yaml.MappingNode) and id(value) not in seen:
                seen.add(id(value))
                waiting.append((keys, value))
    return lines


def _refuse_endless_aliases(root: yaml.Node, path: Path) -> None:
    """Snakemake copies a config before ours is checked, and would follow them without end."""
    waiting = [(root, 0)]
    for _ in range(MAX_BYTES):  # only aliases can make more values than bytes
        node, level = waiting.pop()
        if level > MAX_LEVELS:
            break
        if isinstance(node, yaml.MappingNode):
            waiting += [(child, level + 1) for pair in node.value for child in pair]
        elif isinstance(node, yaml.SequenceNode):
            waiting += [(child, level + 1) for child in node.value]
        if not waiting:
            return
    raise ScorenormError(
        f"{path}:{node.start_mark.line + 1}: nested too deeply, or too large, for a config. Look "
        "for a YAML alias that repeats itself."
    )


@contextmanager
def _reporting_yaml_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        before, space, _ = _content(path).partition("\xa0")
        if space and abs((found := before.count("\n") + 1) - line) <= 1:
            raise ScorenormError(
                f"{path}:{found}: not valid YAML: it has a no-break space, as text copied from a "
                "web page often does. Type an ordinary space."
            ) from error
        raise ScorenormError(
            f"{path}:{line}: not valid YAML: {error.problem}. Indent with spaces, and put single "
            "quotes around text that holds `: `, `#` or a backslash, or looks like a date."
        ) from error
    except (yaml.YAMLError, UnicodeError) as error:
        raise ScorenormError(f"{path}: not UTF-8 text. Save it as UTF-8.") from error
    except ScorenormError:
        raise
    except (ValueError, OverflowError) as error:  # an escape such as "\UFFFFFFFF"
        raise ScorenormError(f"{path}: not valid YAML: {error}. Check its backslashes.") from error
    except RecursionError as error:
        raise ScorenormError(f"{path}: nested too deeply for a config.") from error

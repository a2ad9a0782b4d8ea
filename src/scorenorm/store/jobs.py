"""A job is one call of a stage function, named by a hash of all that decides its output."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from scorenorm.store.code import CodeDigests, installation_cache
from scorenorm.store.digests import FileCache, FileDigests, digest_of

Input: TypeAlias = "Job | Sequence[Input] | Mapping[str, Input] | None"
Inputs = Mapping[str, Input]


@dataclass(frozen=True)
class Job:
    """Runs as `function(out, **inputs, **params)`, with an `Artifact` in place of each input job.

    An input is a job, None, or lists and mappings of those at any depth.
    """

    rule: str
    key: str
    function: str  # "module:name"
    source: str  # a digest of its code as planned
    label: str  # its key in the config, which prefixes its error messages
    inputs: dict[str, Any]  # paths of other jobs' outputs, under the store
    params: dict[str, Any]
    files: dict[str, str] = field(default_factory=dict)  # digests of the users' files it reads
    partly_read: list[str] = field(default_factory=list)

    @property
    def output(self) -> str:
        return f"{self.rule}/{self.key}.npz"

    def input_paths(self, skip: Sequence[str] = ()) -> list[str]:
        paths: list[str] = []
        map_inputs(paths.append, [each for name, each in self.inputs.items() if name not in skip])
        return paths


class Plan:
    """The jobs of one config. Adding the same work twice gives the same job."""

    def __init__(self, store: Path) -> None:
        self.store = store
        self.jobs: dict[str, Job] = {}
        self.files = FileDigests(store / "cache" / "files.json")
        self.code = CodeDigests(installation_cache())
        self._caches: dict[str, FileCache] = {"files": self.files, "code": self.code}

    def file_cache(self, name: str, edition: str) -> FileCache:
        if name not in self._caches:
            self._caches[name] = FileCache(self.store / name, edition)
        return self._caches[name]

    def save_caches(self) -> None:
        for cache in self._caches.values():
            cache.save()

    def folder_of(self, job: Job) -> Path:
        """Where a job that makes a corpus puts its files, however `results` was spelled."""
        folder = Path(os.path.abspath(self.store / job.output)).with_suffix("")
        return folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder

    def add(
        self,
        rule: str,
        function: str,
        *,
        label: str,
        inputs: Inputs | None = None,
        params: Mapping[str, Any] | None = None,
        files: Sequence[str | Path] = (),
        views: Mapping[str, object] | None = None,
        key: str | None = None,
    ) -> Job:
        """Plan a call of `function`, given as "module:name" within `scorenorm`.

        `params` must be JSON. `files` are all the users' files that the job reads.
        `views` maps an input's name to the part of it that the job depends on, which then
        replaces that input's key in the job's key. A given `key` is used as it is.
        """
        function = f"scorenorm.{function}"
        paths = map_inputs(lambda job: job.output, inputs or {})
        settings = dict(params or {})
        digests = {str(path): self.files.digest(Path(path)) for path in files}
        module = function.partition(":")[0]
        code, source = self.code.digest(module), self.code.source_digest(module)
        key = key or digest_of([function, code, paths | dict(views or {}), settings, digests])
        job = Job(rule, key, function, source, label, paths, settings, digests, sorted(views or ()))
        return self.jobs.setdefault(job.output, job)


def map_inputs(function: Callable[[Any], Any], inputs: Any) -> Any:
    """Apply `function` to each job, path or artifact in nested inputs, and keep their shape."""
    if isinstance(inputs, Mapping):
        return {name: map_inputs(function, each) for name, each in inputs.items()}
    if isinstance(inputs, list | tuple):
        return [map_inputs(function, each) for each in inputs]
    return None if inputs is None else function(inputs)

"""Find the users' files that are no longer as they were when the run was planned."""

import json
import warnings
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from scorenorm.errors import ScorenormError, a_few, in_words
from scorenorm.store.artifact import Artifact
from scorenorm.store.digests import FileCache, FileDigests, digest_of
from scorenorm.store.jobs import Job


def changed_files(planned: Mapping[str, str], digests: FileDigests) -> list[str]:
    """`planned` holds each file's digest. A file that is gone has changed."""
    return [
        path
        for path, digest in planned.items()
        if not Path(path).is_file() or digests.digest(path) != digest
    ]


def require_unchanged_inputs(jobs: Collection[Job], store: Path) -> None:
    """Each job checked its own inputs, but one may have been replaced after its last reader."""
    planned = {path: digest for job in jobs for path, digest in job.files.items()}
    changed = changed_files(planned, FileDigests(store / "cache" / "files.json"))
    for job in jobs:
        if job.rule == "manifest" and job.params.get("planned"):
            changed += _corpus_changes(job, store)
    if changed:
        raise ScorenormError(
            f"{', '.join(changed)} changed during the run, so its results are out of date and "
            "were not published. Run the same command again."
        )


def _corpus_changes(job: Job, store: Path) -> Iterator[str]:
    from scorenorm.corpora.manifest import Utterance
    from scorenorm.corpora.survey import survey

    cache = FileCache(store / job.params["cache"], job.params["edition"])
    try:
        with warnings.catch_warnings(action="ignore"):  # the manifest's job has given them
            now = survey(job.params["folders"], cache, **job.params["settings"])
    except (ScorenormError, OSError) as error:
        yield f"{job.label} ({in_words(error)})"
        return
    if digest_of([now.utterances, now.left_out]) == job.params["planned"]:
        return

    before = Artifact(store / job.output).json("utterances")
    rows = set(map(json.dumps, before)) ^ set(map(json.dumps, now.utterances))
    paths = sorted({Utterance(*json.loads(row)).path for row in rows})
    yield f"{job.label} (the audio or the rows of {a_few(paths)})" if paths else job.label

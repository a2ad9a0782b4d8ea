"""The samples that a command is given, each with its name."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any

from scorenorm.calibration.inputs import DURATION
from scorenorm.corpora.files import named_audio
from scorenorm.errors import ScorenormError, a_few
from scorenorm.formats.details import read_details
from scorenorm.formats.text import PATH_JOINER, joined_paths, read_lines
from scorenorm.formats.vector_files import (
    VECTOR_SUFFIXES,
    find_ark,
    scp_fields,
    sources,
    vector_files,
)
from scorenorm.formats.vector_stream import stream_vectors
from scorenorm.recogniser.batch import Named
from scorenorm.recogniser.bundle import Bundle
from scorenorm.recogniser.systems import Samples


def named_samples(
    bundle: Bundle,
    audio: Sequence[Path],
    vectors: str | None,
    ids: str | None,
    *,
    need_ids: bool = True,
) -> Named:
    """`vectors` is files, or for the members of a fusion SYSTEM=FILE, which are joined by id."""
    by_system = _by_system(bundle, vectors)
    if not (audio or vectors) or (audio and "" in by_system) or (ids and not vectors):
        raise ScorenormError("give either audio files or --vectors.")
    if misplaced := [path for path in audio if path.suffix.lower()[1:] in VECTOR_SUFFIXES]:
        raise ScorenormError(f"{misplaced[0]} is not audio. Write `--vectors {misplaced[0]}`.")
    if audio and not bundle.hears_audio:
        raise ScorenormError(
            "this bundle takes vectors, not audio. Extract them with the model that the "
            "benchmark's vectors came from, and give them as --vectors."
        )
    if "" in by_system and len(by_system) > 1:
        raise ScorenormError(f"write each --vectors as SYSTEM=FILE, with {a_few(bundle.systems)}.")
    streams: dict[str, Named] = {
        name: stream_vectors(PATH_JOINER.join(paths), ids=ids, need_ids=need_ids)
        for name, paths in by_system.items()
    }
    if audio:
        listener = next(name for name, each in bundle.systems.items() if each.scorer.hears_audio)
        streams = {listener if streams else "": named_audio(audio), **streams}
    return streams[""] if "" in streams else _joined(streams)


def sample_files(
    bundle: Bundle, audio: Sequence[Path], vectors: str | None, ids: str | None
) -> Iterator[str | Path]:
    """Every file that `named_samples` may read."""
    yield from (path for _, path in named_audio(audio, name_skipped=False))
    for paths in _by_system(bundle, vectors).values():
        for path, kind in sources(PATH_JOINER.join(paths)):
            yield from _scp_files(path) if kind == "scp" else vector_files(path, ids)


def _scp_files(scp: Path) -> Iterator[Path]:
    """Unlike `vector_files`, in level memory, and past an ark that is lost."""
    yield scp
    lines = filter(None, map(str.strip, read_lines(scp))) if scp.is_file() else ()
    for written, _ in groupby(scp_fields(line, str(scp))[1] for line in lines):
        with suppress(ScorenormError):
            yield find_ark(written, scp)


def _by_system(bundle: Bundle, vectors: str | None) -> dict[str, list[str]]:
    """Files that name no system are listed under ""."""
    by_system: dict[str, list[str]] = {}
    for part in joined_paths(vectors) if vectors else []:
        name, _, path = part.partition("=")
        named = path and name and name in bundle.systems
        by_system.setdefault(name if named else "", []).append(path if named else part)
    return by_system


def _joined(streams: Mapping[str, Named]) -> Iterator[tuple[str, dict[str, Any]]]:
    """In the order of the first. A call that some system lacks still comes, to be named."""
    (first, leading), *rest = streams.items()
    others: dict[str, dict[str, Any]] = {system: dict(stream) for system, stream in rest}

    def take(name: str) -> dict[str, Any]:
        return {system: own.pop(name) for system, own in others.items() if name in own}

    for name, sample in leading:
        yield name, {first: sample, **take(name)}
    for name in dict.fromkeys([name for own in others.values() for name in own]):
        yield name, take(name)


def details_for(bundle: Bundle, path: Path | None) -> dict[str, dict[str, Any]]:
    return read_details(path, bundle.measures.details) if path else {}


def chosen_by_id(
    samples: Named, ids: Sequence[str], speaker: str, path: str
) -> list[tuple[str, Samples | ScorenormError]]:
    """The samples with these ids, or without ids all of them."""
    found = [(name, sample) for name, sample in samples if not ids or name in ids]
    names = [name for name, _ in found]
    if missing := [name for name in ids if name not in names]:
        raise ScorenormError(f"{path}: it has no vector for {a_few(missing)}. Check the ids.")
    if repeated := [name for name in ids if names.count(name) > 1]:
        raise ScorenormError(
            f"{path}: more than one vector has the id {a_few(repeated)}. Keep one."
        )
    if not ids and speaker in names and len(found) > 1:
        raise ScorenormError(
            f"{path}: it has a vector named {speaker!r} among {len(found):,}. To enrol from that "
            "one, repeat the name after it as an id; to use several, list their ids."
        )
    return found


def pooled(details: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """An enrolment's measures, as in the benchmark: the total duration, and means over time."""
    shared = set.intersection(*map(set, details)) - {"condition"} if details else set()
    seconds = [each.get(DURATION, 1) for each in details]
    means = {name: fmean([each[name] for each in details], seconds) for name in shared}
    return means | ({DURATION: sum(seconds)} if DURATION in shared else {})

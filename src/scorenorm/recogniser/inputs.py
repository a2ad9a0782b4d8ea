"""The samples that a command is given, each with its name."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from scorenorm.audio.recording import Recording
from scorenorm.corpora.files import named_audio
from scorenorm.errors import ScorenormError, a_few
from scorenorm.formats.details import read_details
from scorenorm.formats.enrolment import read_enrolment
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
from scorenorm.recogniser.systems import BundleInput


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


def details_for(
    bundle: Bundle, path: Path | None, audio: Sequence[Path]
) -> dict[str, dict[str, Any]]:
    """By each sample's id. As in an enrolment list, a row may give a file's name, stem or path."""
    if path is None:
        return {}
    columns = [*bundle.measures.details, *(["text"] if bundle.text else [])]
    details = read_details(path, columns)
    files = {name: _spellings(name, file) for name, file in named_audio(audio, name_skipped=False)}
    users = Counter(chain.from_iterable(files.values()))
    for name, spellings in files.items():
        if own := sorted(key for key in spellings if key in details and users[key] == 1):
            details.setdefault(name, details[own[0]])
    return details


def _spellings(name: str, sample: object) -> set[str]:
    if not isinstance(sample, str):
        return {name}
    file = Path(sample)
    return {name, sample, str(file.absolute()), file.name, file.stem, name + file.suffix}


def with_text(
    details: Mapping[str, Mapping[str, Any]], names: Sequence[str], text: str
) -> dict[str, dict[str, Any]]:
    """The details of the one sample that --text is for."""
    if len(names) != 1:
        raise ScorenormError(
            "--text is for one file. For several, give --details with the columns `id` and `text`."
        )
    return {names[0]: {**details.get(names[0], {}), "text": text}}


def selected(samples: Named, channel: int = 0, start: float = 0, end: float | None = None) -> Named:
    """That channel and span of each audio file."""

    def part(sample: Any) -> Any:
        return (
            Recording(sample, channel=channel, start=start, end=end) if _is_path(sample) else sample
        )

    for name, sample in samples:
        if channel or start or end is not None:
            own = sample if isinstance(sample, Mapping) else {"": sample}
            if not any(map(_is_path, own.values())):
                raise ScorenormError("--channel, --start and --end are for audio. Leave them out.")
            sample = {k: part(v) for k, v in own.items()} if own is sample else part(sample)
        yield name, sample


def _is_path(sample: object) -> bool:
    return isinstance(sample, str)


def own_samples(
    bundle: Bundle, speaker: str, audio: Sequence[Path], vectors: str | None, ids: str | None
) -> list[tuple[str, BundleInput | ScorenormError]]:
    """One speaker's. Where the bundle takes `vectors` alone, `audio` lists the ids to take."""
    if not vectors or (bundle.hears_audio and "=" in vectors):
        return list(named_samples(bundle, audio, vectors, ids, need_ids=False))
    given = named_samples(bundle, [], vectors, ids, need_ids=bool(audio))
    return _chosen_by_id(given, list(map(str, audio)), speaker, vectors)


def listed_samples(
    bundle: Bundle, path: Path, audio: Sequence[Path], vectors: str | None, ids: str | None
) -> dict[str, list[tuple[str, BundleInput | ScorenormError]]]:
    """Each speaker's, by an enrolment list. It names a file by its id, its name or its path."""
    listed, found = read_enrolment(path), defaultdict(list)
    wanted = {key for keys in listed.values() for key in keys}
    for name, sample in named_samples(bundle, audio, vectors, ids):
        for key in _spellings(name, sample) & wanted:
            found[key].append((name, sample))
    if missing := sorted(wanted - found.keys()):
        raise ScorenormError(f"{path}: there is no sample for {a_few(missing)}. Check the ids.")
    if repeated := [key for key, own in found.items() if len(own) > 1]:
        raise ScorenormError(
            f"{path}: more than one sample goes by {a_few(repeated)}. Keep one, or write its path."
        )
    return {speaker: [found[key][0] for key in keys] for speaker, keys in listed.items()}


def _chosen_by_id(
    samples: Named, ids: Sequence[str], speaker: str, path: str
) -> list[tuple[str, BundleInput | ScorenormError]]:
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

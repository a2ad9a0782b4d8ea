"""scorenorm apply and scorenorm enrol"""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scorenorm.cli.output import opened_output
from scorenorm.errors import ScorenormError, a_few

if TYPE_CHECKING:
    from scorenorm.systems.scorer import Sample

COLUMNS = ("test", "speaker", "score", "llr", "accepted")
MOST_NAMED = 100  # faulty calls; after these, a message each would only bury the count

BundleFile = Annotated[Path, typer.Argument(metavar="BUNDLE", help="From `scorenorm bundle`.")]


def _file(description: str, *names: str) -> Any:
    return typer.Option(*names, metavar="FILE", help=description)


def apply(
    bundle_file: BundleFile,
    audio: Annotated[list[Path] | None, typer.Argument(help="Audio files, or folders.")] = None,
    vectors: Annotated[str | None, _file("The calls' vectors, in place of audio.")] = None,
    vector_ids: Annotated[str | None, _file("The ids of the rows of an .npy --vectors.")] = None,
    trials: Annotated[str | None, _file("Lines of `speaker test` to verify.")] = None,
    columns: Annotated[
        str | None, typer.Option(metavar="ROLES", help="The list's, if unclear, as test,model.")
    ] = None,
    details: Annotated[
        Path | None, _file("A table with `id`, and the `duration` or `condition` a method uses.")
    ] = None,
    output: Annotated[
        str, _file("Where to write. [default: standard output]", "--output", "-o")
    ] = "-",
) -> None:
    """Score calls with a bundle, as CSV: each call's winner, or the listed trials.

    The columns are test, speaker, score, llr and accepted. A folder's files are named by their
    path in it, and a lone file by its stem. A call that cannot be scored is named on standard
    error and has no row; the others are scored, and the exit status is 1.

    \b
      scorenorm apply watchlist.npz --vectors calls.ark -o matches.csv
    """
    from scorenorm.formats.csv_text import escape_formula
    from scorenorm.formats.details import read_details
    from scorenorm.formats.trials import read_trials
    from scorenorm.recogniser import batch
    from scorenorm.recogniser.file import load_bundle

    bundle = load_bundle(bundle_file)
    if columns and not trials:
        raise ScorenormError("--columns describes --trials. Leave it out.")
    samples = _samples(audio, vectors, vector_ids, hears_audio=bundle.scorer.hears_audio)
    known = read_details(details) if details else {}
    faults = 0

    def failed(name: str, error: ScorenormError) -> None:
        nonlocal faults
        if (faults := faults + 1) <= MOST_NAMED:
            typer.echo(f"error: {name}: {error}", err=True)

    if trials:
        pairs = read_trials(trials, columns=columns, need_labels=False, option="--columns")
        scored = batch.listed(bundle, samples, known, failed, pairs)
    else:
        scored = batch.winners(bundle, samples, known, failed)
    inputs = [bundle_file, vectors, vector_ids, trials, details, *(audio or [])]
    with opened_output(output, inputs=inputs) as file:
        writer, rows = csv.writer(file, lineterminator="\n"), 0
        writer.writerow(COLUMNS)
        for test, (speaker, *figures) in scored:
            writer.writerow([escape_formula(test), escape_formula(speaker), *figures])
            rows += 1
        if not rows:
            raise ScorenormError("no call could be scored." if faults else "there are no calls.")
    if faults:
        raise ScorenormError(f"{faults:,} could not be scored. The other {rows:,} are written.")


def enrol(
    bundle_file: BundleFile,
    name: Annotated[str, typer.Argument(help="The speaker.")],
    audio: Annotated[
        list[Path] | None,
        typer.Argument(help="Their audio files or folders; with --vectors, the ids to take."),
    ] = None,
    vectors: Annotated[str | None, _file("Their vectors, in place of audio.")] = None,
    vector_ids: Annotated[str | None, _file("The ids of the rows of an .npy --vectors.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Delete the speaker instead.")] = False,
) -> None:
    """Add a speaker to a bundle's watchlist or remove one, and set the threshold anew.

    If anything fails, the bundle stays as it was. Several of these commands may run at once.

    \b
      scorenorm enrol watchlist.npz ann --vectors ann.ark
      scorenorm enrol watchlist.npz ann --vectors all.ark call-17 call-52
      scorenorm enrol watchlist.npz ann --remove
    """
    from scorenorm.recogniser.api import Recogniser

    if remove and (audio or vectors or vector_ids):
        raise ScorenormError("--remove takes only the name. Leave the samples out.")
    with Recogniser.editing(bundle_file) as recogniser:
        before = recogniser.threshold
        if remove:
            recogniser.remove(name)
            done = f"Removed {name}"
        else:
            ids, files = (list(map(str, audio or [])), None) if vectors else ([], audio)
            given = _samples(files, vectors, vector_ids, recogniser.hears_audio, need_ids=bool(ids))
            own = _chosen(given, ids, name, str(vectors)) if vectors else [s for _, s in given]
            recogniser.enrol(name, own)
            done = f"Enrolled {name} from {len(own):,} sample{'s' * (len(own) > 1)}"
    print(f"{done}. The watchlist has {len(recogniser.speakers):,}.")
    print(f"Threshold: {before:.6g} before, {recogniser.threshold:.6g} after.")


def _samples(
    audio: list[Path] | None,
    vectors: str | None,
    vector_ids: str | None,
    hears_audio: bool,
    *,
    need_ids: bool = True,
) -> "Iterable[tuple[str, Sample]]":
    from scorenorm.corpora.files import named_audio
    from scorenorm.formats.vector_stream import stream_vectors

    if bool(audio) == bool(vectors) or (vector_ids and not vectors):
        raise ScorenormError("give either audio files or --vectors.")
    if audio and not hears_audio:
        raise ScorenormError(
            "this bundle takes vectors, not audio. Extract them with the model that the "
            "benchmark's vectors came from, and give them as --vectors."
        )
    return (
        named_audio(audio)
        if audio
        else stream_vectors(str(vectors), ids=vector_ids, need_ids=need_ids)
    )


def _chosen(
    vectors: "Iterable[tuple[str, Sample]]", ids: list[str], name: str, path: str
) -> "list[Sample]":
    """The vectors with these ids, or without ids all of them."""
    found = [(key, vector) for key, vector in vectors if not ids or key in ids]
    keys = [key for key, _ in found]
    if missing := [key for key in ids if key not in keys]:
        raise ScorenormError(f"{path}: it has no vector for {a_few(missing)}. Check the ids.")
    if not ids and name in keys and len(keys) > 1:
        raise ScorenormError(
            f"{path}: it has a vector named {name!r} among {len(keys):,}. To enrol from that one, "
            "repeat the name after it as an id; to use several, list their ids."
        )
    return [vector for _, vector in found]

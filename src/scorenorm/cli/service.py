"""scorenorm apply and scorenorm enrol"""

import csv
import sys
from collections import Counter
from contextlib import redirect_stdout
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from scorenorm.cli.options import ExactNames, Plugins, file_option, plugin_classes
from scorenorm.cli.output import opened_output
from scorenorm.errors import ScorenormError

COLUMNS = ("test", "speaker", "score", "llr", "accepted")
MOST_NAMED = 100  # faulty calls; after these, a message each would only bury the count
MOST_ALIKE = 10  # one mistake, such as another model's vectors, fails every call in the same words

BundleFile = Annotated[Path, typer.Argument(metavar="BUNDLE", help="From `scorenorm bundle`.")]
Details = Annotated[
    Path | None,
    file_option("A table by `id`: each sample's duration, condition or quality, if used."),
]


def apply(
    bundle_file: BundleFile,
    audio: Annotated[list[Path] | None, typer.Argument(help="Audio files, or folders.")] = None,
    vectors: Annotated[str | None, file_option("The calls' vectors, in place of audio.")] = None,
    vector_ids: Annotated[
        str | None, file_option("The ids of the rows of an .npy --vectors.")
    ] = None,
    trials: Annotated[str | None, file_option("Lines of `speaker test` to verify.")] = None,
    columns: Annotated[
        str | None, typer.Option(metavar="ROLES", help="The list's, if unclear, as test,model.")
    ] = None,
    details: Details = None,
    output: Annotated[
        str, file_option("Where to write; - for standard output.", "--output", "-o")
    ] = "-",
    plugins: Plugins = None,
) -> None:
    """Score calls with a bundle, as CSV: each call's winner, or the listed trials.

    The columns are test, speaker, score, llr and accepted. A folder's files are named by their
    path in it, and a lone file by its stem. A call that cannot be scored is named on standard
    error and has no row; the others are scored, and the exit status is 1.

    \b
      scorenorm apply watchlist.npz --vectors calls.ark -o matches.csv
    """
    from scorenorm.formats.csv_text import escape_formula
    from scorenorm.formats.trials import read_trials
    from scorenorm.recogniser import batch
    from scorenorm.recogniser.file import load_bundle
    from scorenorm.recogniser.inputs import details_for, named_samples, sample_files

    bundle = load_bundle(bundle_file, plugin_classes(plugins))
    if columns and not trials:
        raise ScorenormError("--columns describes --trials. Leave it out.")
    samples = named_samples(bundle, audio or [], vectors, vector_ids)
    known = details_for(bundle, details)
    faults, named = 0, Counter[str]()

    def failed(name: str, error: ScorenormError) -> None:
        nonlocal faults
        faults += 1
        if named.total() < MOST_NAMED and named[str(error)] < MOST_ALIKE:
            named[str(error)] += 1
            typer.echo(f"error: {name}: {error}", err=True)

    if trials:
        pairs = read_trials(trials, columns=columns, need_labels=False, option="--columns")
        scored = batch.listed(bundle, samples, known, failed, pairs)
    else:
        scored = batch.winners(bundle, samples, known, failed)
    read = sample_files(bundle, audio or [], vectors, vector_ids)
    with opened_output(output, inputs=chain([bundle_file, trials, details], read)) as file:
        writer, rows = csv.writer(file, lineterminator="\n"), 0
        writer.writerow(COLUMNS)
        with redirect_stdout(sys.stderr):  # a plug-in may print
            for test, (speaker, *figures) in scored:
                writer.writerow([escape_formula(test), escape_formula(speaker), *figures])
                rows += 1
        if not rows:
            raise ScorenormError(
                f"no call could be scored: {faults:,} failed." if faults else "there are no calls."
            )
    if faults:
        raise ScorenormError(f"{faults:,} could not be scored. The other {rows:,} are written.")


def enrol(
    bundle_file: BundleFile,
    name: Annotated[str, typer.Argument(help="The speaker.")],
    audio: Annotated[
        list[Path] | None,
        typer.Argument(help="Their audio files or folders; with --vectors, the ids to take."),
    ] = None,
    vectors: Annotated[str | None, file_option("Their vectors, in place of audio.")] = None,
    vector_ids: Annotated[
        str | None, file_option("The ids of the rows of an .npy --vectors.")
    ] = None,
    details: Details = None,
    remove: Annotated[bool, typer.Option("--remove", help="Delete the speaker instead.")] = False,
    exact_names: ExactNames = False,
    plugins: Plugins = None,
) -> None:
    """Add a speaker to a bundle's watchlist or remove one, and set the threshold anew.

    If anything fails, the bundle stays as it was. Several of these commands may run at once.

    \b
      scorenorm enrol watchlist.npz ann --vectors ann.ark
      scorenorm enrol watchlist.npz ann --vectors all.ark call-17 call-52
      scorenorm enrol watchlist.npz ann --remove
    """
    from scorenorm.recogniser.batch import readable
    from scorenorm.recogniser.file import load_bundle, locked, save_bundle
    from scorenorm.recogniser.inputs import chosen_by_id, details_for, named_samples, pooled

    if remove and (audio or vectors or vector_ids or details):
        raise ScorenormError("--remove takes only the name. Leave the samples out.")
    with locked(bundle_file):
        before = load_bundle(bundle_file, plugin_classes(plugins))
        if remove:
            after = before.without(name)
            models = len(before.speakers) - len(after.speakers)
            done = f"Removed {name}" + (f", who had {models:,} models" if models > 1 else "")
        else:
            by_id = bool(vectors) and not (before.hears_audio and "=" in str(vectors))
            files, ids = ([], list(map(str, audio or []))) if by_id else (audio or [], [])
            given = named_samples(before, files, vectors, vector_ids, need_ids=bool(ids))
            own = chosen_by_id(given, ids, name, str(vectors)) if by_id else list(given)
            known = details_for(before, details)
            measures = pooled([known.get(key, {}) for key, _ in own])
            samples = [readable(each) for _, each in own]
            after = before.with_speakers({name: samples}, {name: measures}, exact_names=exact_names)
            done = f"Enrolled {name} from {len(own):,} sample{'s' * (len(own) > 1)}"
        save_bundle(after, bundle_file)
    print(f"{done}. The watchlist has {len(after.speakers):,}.")
    print(f"Threshold: {before.threshold.value:.6g} before, {after.threshold.value:.6g} after.")

"""scorenorm apply"""

import csv
import sys
from contextlib import redirect_stdout
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

from scorenorm.cli.options import Plugins, file_option, plugin_classes
from scorenorm.cli.output import opened_output
from scorenorm.cli.service import BundleFile, Details, Faults, Text, VectorIds, counting_warnings
from scorenorm.errors import ScorenormError

COLUMNS = ("test", "speaker", "score", "llr", "accepted")
TEXT_COLUMNS = ("text_score", "text_accepted")


@counting_warnings
def apply(
    bundle_file: BundleFile,
    audio: Annotated[list[Path] | None, typer.Argument(help="Audio files, or folders.")] = None,
    vectors: Annotated[str | None, file_option("The calls' vectors, in place of audio.")] = None,
    vector_ids: VectorIds = None,
    trials: Annotated[str | None, file_option("Lines of `speaker test` to verify.")] = None,
    columns: Annotated[
        str | None, typer.Option(metavar="ROLES", help="The list's, if unclear, as test,model.")
    ] = None,
    speaker: Annotated[
        str | None, typer.Option(metavar="NAME", help="Verify every call as this speaker.")
    ] = None,
    details: Details = None,
    text: Text = None,
    output: Annotated[
        str, file_option("Where to write; - for standard output.", "--output", "-o")
    ] = "-",
    plugins: Plugins = None,
) -> None:
    """Score calls with a bundle, as CSV: each call's winner, or the listed trials.

    The columns are test, speaker, score, llr and accepted, and a prompted bundle adds text_score
    and text_accepted. A folder's files are named by their path in it, and a lone file by its stem.
    A call that cannot be scored is named on standard error and has no row; the others are scored,
    and the exit status is 1. It warns if the calls as a whole are unlike the bundle's.

    \b
      scorenorm apply watchlist.npz --vectors calls.ark -o matches.csv
    """
    from scorenorm.formats.csv_text import escape_formula
    from scorenorm.formats.trials import read_trials
    from scorenorm.recogniser import batch
    from scorenorm.recogniser.file import load_bundle
    from scorenorm.recogniser.inputs import details_for, named_samples, sample_files, with_text
    from scorenorm.store.user_code import plugin_files

    bundle = load_bundle(bundle_file, plugin_classes(plugins))
    if columns and not trials:
        raise ScorenormError("--columns describes --trials. Leave it out.")
    if speaker is not None and trials:
        raise ScorenormError("give either --speaker or --trials.")
    samples = named_samples(bundle, audio or [], vectors, vector_ids)
    known = details_for(bundle, details, audio or [])
    if text is not None:
        samples = list(islice(samples, 2))
        known = with_text(known, [name for name, _ in samples], text)
    failed = Faults()
    failed.add_unknown_files([] if trials else audio or [])  # a list names the calls that it wants
    if trials:
        pairs = read_trials(trials, columns=columns, need_labels=False, option="--columns")
        scored = batch.listed(bundle, samples, known, failed, pairs)
    elif speaker is not None:  # a script's blank variable must not accept just anyone
        scored = batch.claimed(bundle, samples, known, failed, speaker)
    else:
        scored = batch.winners(bundle, samples, known, failed)
    read = sample_files(bundle, audio or [], vectors, vector_ids)
    code = chain.from_iterable(map(plugin_files, plugins or ()))
    with opened_output(output, inputs=chain([bundle_file, trials, details], read, code)) as file:
        writer, rows = csv.writer(file, lineterminator="\n"), 0
        writer.writerow(COLUMNS + (TEXT_COLUMNS if bundle.text else ()))
        with redirect_stdout(sys.stderr):  # a plug-in may print
            for test, (name, *figures) in scored:
                writer.writerow([escape_formula(test), escape_formula(name), *figures])
                rows += 1
        if not rows:
            raise ScorenormError(
                f"no call could be scored: {failed.count:,} failed."
                if failed.count
                else "there are no calls."
            )
    if failed.count:
        raise ScorenormError(
            f"{failed.count:,} could not be scored. The other {rows:,} are written."
        )

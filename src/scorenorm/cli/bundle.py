"""scorenorm bundle"""

from contextlib import nullcontext, suppress
from itertools import count
from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from scorenorm.cli.options import Plugins, plugin_classes
from scorenorm.cli.output import guard_output
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.norms.families.plugin import is_plugin


def bundle(
    results: Annotated[Path, typer.Argument(help="The results folder of a finished run.")],
    experiment: Annotated[str, typer.Argument(help="As in eer.csv; `compare` for that command.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write, as x.npz.")],
    system: Annotated[str | None, typer.Option(help="As in eer.csv.")] = None,
    variant: Annotated[str | None, typer.Option(help="As in eer.csv, for a sweep.")] = None,
    method: Annotated[str | None, typer.Option(help="As in eer.csv.")] = None,
    cohort_size: Annotated[int | None, typer.Option(metavar="K", help="As in eer.csv.")] = None,
    repeat: Annotated[int, typer.Option(help="As in eer.csv.")] = 0,
    force: Annotated[
        bool, typer.Option("--force", help="Replace even an edited bundle, but keep a copy.")
    ] = False,
    plugins: Plugins = None,
) -> None:
    """Save the recommendation, or the named row, as one file that scores new calls.

    The file holds the models, cohort, normalisation, calibration, threshold and watchlist. It
    holds voiceprints, so at first only you can read it. A method without --cohort-size takes its
    best. A trained plug-in is imported only if --method or --plugin names it.

    \b
      scorenorm bundle results compare -o watchlist.npz
    """
    from scorenorm.evaluation.scored_run import Candidate
    from scorenorm.recogniser.build import build_bundle
    from scorenorm.recogniser.file import locked, open_bundle, save_bundle
    from scorenorm.recogniser.summary import misses_of

    if output.exists() and not output.is_file():
        raise ScorenormError(f"{output} is a folder or a device. Give -o the name of a file.")
    guard_output(output, results.glob("store/*/*"), is_bundle=True)
    made = build_bundle(
        results,
        experiment,
        system=system,
        variant=variant,
        method=method,
        size=cohort_size,
        repeat=repeat,
        plugins=plugin_classes([*(plugins or []), *filter(is_plugin, [method or ""])]),
    )
    with locked(output) if output.is_file() else nullcontext():
        old = None
        if output.exists() and output.stat().st_size:
            with suppress(ScorenormError):
                old = open_bundle(output)
            if not force and (old is None or old.edited):
                raise ScorenormError(
                    f"{output} is either a bundle whose watchlist was edited, or another kind of "
                    "file. Give -o another name, or replace it with --force."
                )
        lost = (
            set(old.speakers) - set(made.speakers) | set(old.enrolments)
            if old and old.edited
            else ()
        )
        if old and lost:
            copies = (
                output.with_name(f"{output.stem}.old{n or ''}{output.suffix}") for n in count()
            )
            save_bundle(old, kept := next(path for path in copies if not path.exists()))
            warn(
                f"The new bundle lacks the enrolments of {a_few(sorted(lost))}, so the old one is "
                f"kept as {kept}. Run `scorenorm enrol {quote(str(output))} --from "
                f"{quote(str(kept))}`, and then delete it."
            )
        save_bundle(made, output)
    origin = f"{made.provenance['system']} {made.provenance['variant']}".strip()
    print(
        f"Wrote {output}: {Candidate(made.method, made.cohort_size)} on {origin}, with "
        f"{len(made.speakers):,} enrolled.\n"
        f"Threshold {made.threshold.value:.6g}, for {100 * made.false_alarm_rate:g} % false alarms."
    )
    if misses := misses_of(made):
        print(misses)

"""scorenorm clean"""

from pathlib import Path
from typing import Annotated

import typer

from scorenorm.cli.options import Results, Seed, load_file
from scorenorm.errors import ScorenormError


def clean(
    configs: Annotated[list[Path], typer.Argument(help="Every config whose work is to stay.")],
    delete: Annotated[bool, typer.Option("--delete", help="Remove what is listed.")] = False,
    results: Results = None,
    seed: Seed = None,
) -> None:
    """List the intermediates that the configs no longer need; with --delete, remove them.

    It touches only keyed files and their logs, under store/ and logs/ in the results folder, and
    the .partial- files of a killed run. It keeps the scores behind the published results.
    """
    from scorenorm.pipeline.workflow.lock import run_lock
    from scorenorm.pipeline.workflow.prune import bytes_in, remove, unneeded

    loaded = [load_file(path, results, seed) for path in configs]
    folder = loaded[0][0].results
    if any(config.results.resolve() != folder.resolve() for config, _ in loaded):
        raise ScorenormError("the configs have different results folders. Clean one at a time.")
    with run_lock(folder):
        paths = unneeded(folder, [job for _, each in loaded for job in each.plan.jobs.values()])
        megabytes = sum(map(bytes_in, paths)) / 1e6
        for path in paths:
            print(path)
            if delete:
                remove(path)
    count = f"{len(paths):,} files, {megabytes:,.1f} MB"
    advice = " Add --delete to remove them." if paths else ""
    typer.echo(f"Removed {count}." if delete else f"Not needed: {count}.{advice}", err=True)

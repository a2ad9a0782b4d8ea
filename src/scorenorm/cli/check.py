"""`scorenorm check`: validates a config and its inputs."""

from pathlib import Path
from typing import Annotated

import typer

from scorenorm.cli.options import Results, Seed, load_file


def check(
    config: Annotated[Path, typer.Argument(help="A config file.")],
    results: Results = None,
    seed: Seed = None,
) -> None:
    """Check a config before a long run. It trains nothing and downloads no corpus.

    It prints each corpus's speakers and hours, what is left out, whether each protocol has
    enough speech, and the trial counts. It also checks that every trial has its vectors or scores.
    A neural extractor on a hub is downloaded, so that it can be checked.
    """
    from scorenorm.pipeline.workflow.preview import Preview

    preview = Preview(*load_file(config, results, seed))
    for line in preview.lines():
        print(line, flush=True)
    if preview.faults:
        raise typer.Exit(1)

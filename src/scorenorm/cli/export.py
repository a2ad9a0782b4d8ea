"""scorenorm export"""

import sys
from pathlib import Path
from typing import Annotated

import typer


def export(
    results: Annotated[Path, typer.Argument(help="The results folder of a finished run.")],
    experiment: str,
    system: str,
    method: str,
    cohort_size: Annotated[int | None, typer.Argument(help="K, where it applies.")] = None,
    variant: Annotated[str | None, typer.Option(help="As in eer.csv, for a sweep.")] = None,
    repeat: Annotated[int, typer.Option(help="As in eer.csv.")] = 0,
    refitted: Annotated[
        bool,
        typer.Option(
            "--refitted",
            help="For a fitted method: its bundle's scores, with weights from all speakers, in "
            "place of the held-out scores. Error rates on them are optimistic.",
        ),
    ] = False,
) -> None:
    """Print the scores behind one row of eer.csv, as `model test score label`.

    For an open set there is one line per test: its winning model, and the label target, nontarget
    or misidentified. Fields are separated by tabs if an id holds a space or a comma.

    \b
      scorenorm export results broadcast gmm ucn 5 > scores.txt
    """
    from scorenorm.evaluation.score_lines import score_lines
    from scorenorm.evaluation.stored_results import find_run

    run = find_run(results, experiment, system, variant, repeat)
    sys.stdout.writelines(score_lines(run, method, cohort_size, refitted=refitted))

"""scorenorm export"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scorenorm.cli.options import file_option
from scorenorm.cli.output import opened_output
from scorenorm.errors import warn

_LLR = "Natural log-likelihood ratios, calibrated on `tune_on` or on held-out speakers."
_FORMAT = (
    "Without labels. kaldi: `model test score`. nist: a table of ratios. voxsrc: `score model "
    "test`, with a probability from 0 to 1."
)
_REFITTED = (
    "For a fitted method: its bundle's scores, with weights from all speakers, in place of the "
    "held-out scores. Error rates on them are optimistic."
)


class Format(StrEnum):
    kaldi = "kaldi"
    nist = "nist"
    voxsrc = "voxsrc"


def export(
    results: Annotated[Path, Argument(help="The results folder of a finished run.")],
    experiment: str,
    system: Annotated[str | None, Argument(help="By default, the recommended one.")] = None,
    method: Annotated[str | None, Argument(help="By default, the recommended one.")] = None,
    cohort_size: Annotated[int | None, Argument(help="K, where it applies.")] = None,
    variant: Annotated[str | None, Option(help="As in eer.csv, for a sweep.")] = None,
    repeat: Annotated[int, Option(help="As in eer.csv.")] = 0,
    refitted: Annotated[bool, Option("--refitted", help=_REFITTED)] = False,
    llr: Annotated[bool, Option("--llr", help=_LLR)] = False,
    output_format: Annotated[
        Format | None, Option("--format", help=_FORMAT, case_sensitive=False)
    ] = None,
    output: Annotated[str, file_option("In place of standard output.", "--output", "-o")] = "-",
) -> None:
    """Print the scores of the recommendation, or of one row of eer.csv, in the trials' order.

    The lines are `model test score` and any label. For an open set there is one line per test:
    its winning model, and the label target, nontarget or misidentified. Fields are separated by
    tabs if an id holds a space or a comma.

    \b
      scorenorm export results broadcast gmm ucn 5 > scores.txt
      scorenorm export results evaluation --llr --format nist -o output.tsv
    """
    from scorenorm.evaluation.score_lines import score_lines
    from scorenorm.evaluation.stored_results import find_run, input_files, recommended_system

    if system is None and variant is None:
        system, variant = recommended_system(results, experiment)
    run = find_run(results, experiment, system, variant, repeat, unlabelled=True)
    if llr and output_format is Format.voxsrc:
        warn("VoxSRC may refuse scores outside 0 to 1. Without --llr they lie within.")
    with opened_output(output, inputs=input_files(results)) as file:
        row, lines = score_lines(
            run, method, cohort_size, refitted=refitted, llr=llr, kind=output_format
        )
        if method is None:
            origin = f"{run.entry['system']} {run.entry['variant']}".strip()
            print(f"Exporting the recommendation: {row} on {origin}.", file=sys.stderr)
        file.writelines(lines)

"""scorenorm init"""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from scorenorm.cli.run import LOCAL_CONFIG
from scorenorm.errors import ScorenormError
from scorenorm.pipeline.workflow.bundled import DEMO


class Example(StrEnum):
    DEMO = "demo"
    OPEN = "open"
    PAPERS = "papers"
    EMBEDDINGS = "embeddings"


def init(
    example: Annotated[Example, typer.Argument(case_sensitive=False)] = Example.DEMO,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The file to write.")
    ] = LOCAL_CONFIG,
) -> None:
    """Write a commented config to start from. It never overwrites.

    \b
    demo        both papers on synthetic speech, offline
    open        both papers on LibriSpeech, AN4 and speechocean762, which it downloads
    papers      both papers on Hub-4, YOHO and TIMIT, if you own them
    embeddings  your own vectors and trial list
    """
    source = DEMO if example is Example.DEMO else DEMO.with_name(f"{example}.yaml")
    try:
        with output.open("xb") as file:
            file.write(source.read_bytes())
    except FileExistsError:
        raise ScorenormError(f"{output} exists already. Name another file with -o.") from None
    name = shlex.quote(str(output))
    if example in (Example.PAPERS, Example.EMBEDDINGS):
        print(f"Wrote {output}. Set its paths, then try: scorenorm check {name}")
    else:
        option = "" if output == LOCAL_CONFIG else f" --configfile {name}"
        print(f"Wrote {output}. Next: scorenorm run{option}")

"""scorenorm prompt"""

from pathlib import Path
from typing import Annotated

import typer

from scorenorm.cli.options import file_option
from scorenorm.cli.service import BundleFile


def prompt(
    bundle_file: BundleFile,
    words: Annotated[Path | None, file_option("Words to draw from, one a line.")] = None,
    length: Annotated[
        int | None, typer.Option(metavar="N", help="More digit pairs or words than the fewest.")
    ] = None,
) -> None:
    """Print a fresh text for a prompted bundle's login: digit pairs, or your own words.

    \b
      scorenorm prompt login.npz
    """
    from scorenorm.formats.text import read_lines
    from scorenorm.recogniser.api import Recogniser
    from scorenorm.recogniser.file import open_bundle

    listed = None if words is None else list(read_lines(words))
    print(Recogniser(open_bundle(bundle_file)).prompt(listed, length))

"""scorenorm show"""

from typing import Annotated

import typer

from scorenorm.cli.options import Plugins, plugin_classes
from scorenorm.cli.service import BundleFile, counting_warnings


@counting_warnings
def show(
    bundle_file: BundleFile,
    everyone: Annotated[
        bool, typer.Option("--all", help="List every name, and every newcomer's samples.")
    ] = False,
    plugins: Plugins = None,
) -> None:
    """Print a bundle's row, its watchlist, and the error rates in each condition that it covers.

    \b
      scorenorm show watchlist.npz
    """
    from scorenorm.recogniser.file import load_bundle
    from scorenorm.recogniser.summary import summary_of

    print(summary_of(load_bundle(bundle_file, plugin_classes(plugins)), everyone=everyone))

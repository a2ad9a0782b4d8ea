"""The Snakefile, profiles and example configs: inside an installed package, else the checkout."""

from pathlib import Path

PACKAGE = Path(__file__).parents[2]
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
DEMO = ROOT / "config" / "config.yaml"


def snakefile() -> str:
    """The path of the workflow, for `include: snakefile()` in a Snakefile of your own.

    >>> Path(snakefile()).name
    'Snakefile'
    """
    return str(ROOT / "Snakefile")

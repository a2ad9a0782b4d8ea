"""The Snakefile, profiles and example configs: inside an installed package, else the checkout."""

from pathlib import Path

PACKAGE = Path(__file__).parents[2]
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
SNAKEFILE = ROOT / "Snakefile"
DEMO = ROOT / "config" / "config.yaml"

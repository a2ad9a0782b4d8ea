"""Snakemake as `scorenorm run` starts it: with one progress bar."""

import sys

from snakemake.cli import main

from scorenorm.cli.terminal import condensed_output

try:
    with condensed_output():
        main()
except KeyboardInterrupt:
    sys.exit(130)

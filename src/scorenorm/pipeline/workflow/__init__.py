"""What the Snakefile and its scripts call. Nothing here imports Snakemake."""

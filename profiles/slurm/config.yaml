# Needs the `slurm` extra. Add your site's settings on the command line, or in a copy:
#   --default-resources slurm_partition=short slurm_account=mine
executor: slurm
jobs: 100

# The rules state their memory and time, and both double with each retry.
retries: 2

# A shared file system may take this many seconds to show another node's output.
latency-wait: 120

# The cores of one submission. Without this limit, a group asks for one core per job.
cores: 1

# These jobs often take a second, so several share one submission. Planning, protocols,
# downloads and publishing run where Snakemake does.
groups:
  normalise: normalise
  plots: plots
group-components:
  normalise: 8
  plots: 4

# Content keys decide what runs, so Snakemake's own triggers would only repeat work.
rerun-triggers: [mtime]
# A job renames its output into place, so an output that exists is complete.
ignore-incomplete: true
# The workflow's own lock, unlike Snakemake's, does not outlive a killed run.
nolock: true
# Nearly every job takes one thread, which leaves the default solver little to optimise.
scheduler: greedy
# Its reasons are lists of keys, which tell a reader nothing.
quiet: [reason]

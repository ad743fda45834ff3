# The default Snakemake profile. Snakemake finds it without any option.

# Snakemake's lock is off, so that a run can resume after kill -9. kernelwatt holds its own lock,
# which is released when its process dies.
nolock: true
rerun-incomplete: true
keep-going: true
# kernelwatt decides which cells are stale. Each run has new flag files (the jobs' empty outputs),
# so a changed list of inputs must not make Snakemake rerun a rule.
rerun-triggers: [mtime, params]
scheduler: greedy
show-failed-logs: true

# Snakemake reads this by itself.

# Resume after kill -9. kernelwatt holds its own lock, which dies with its process.
nolock: true
rerun-incomplete: true
keep-going: true
# Records are named by what determines them. A run's new flag files are no reason to rerun.
rerun-triggers: [mtime, params]
scheduler: greedy
show-failed-logs: true

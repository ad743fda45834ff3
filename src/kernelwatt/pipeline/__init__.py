"""Plan a study's jobs and carry them out for Snakemake."""

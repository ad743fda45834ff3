"""Run cells on a Slurm cluster."""

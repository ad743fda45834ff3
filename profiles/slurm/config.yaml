# The profile for `snakemake --cores 1 --profile slurm`. The resources that each job requests are
# computed from its cells and from config/site.yaml.
executor: slurm
# At most this many jobs are in the queue at once. --jobs overrides it.
jobs: 10
# Use squeue, because sacct never answers on a cluster without job accounting.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
# Without this, the login node's shell would expand special characters in a path.
slurm-pass-command-as-script: true
# A shared file system may be slow to show a node's files.
latency-wait: 90

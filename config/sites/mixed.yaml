# A cluster with A100, V100 and RTX 3080 nodes.
# Copy this to config/site.yaml. docs/reference/site.md explains each key.
#
# CUDA 13 does not support the V100. Either run `scripts/setup cuda12 system-mpi`, so that all three
# GPUs use the nvcc of the cuda module below; or leave that module out and pass `--sdm conda`, which
# gives each GPU an environment with its own version of CUDA.

# These keys apply to every kind of node that does not set its own.
account: my-project
modules: [gcc/12, cuda/12.6, openmpi/4.1]
launcher: srun --mpi=pmix -n {ranks}
max_time: 4:00:00

cpu:
  partition: compute
  constraint: milan  # if a partition has several kinds of CPU, ask for one of them
  model: EPYC 7763   # a job that gets another CPU fails
  max_nodes: 4       # MPI cells use one physical core for each rank, on up to this many nodes

gpus:
  - model: A100 80GB
    type: a100
    partition: gpu
    max_nodes: 2
  - model: V100
    type: v100
    partition: gpu
    cuda: 12
  - model: RTX 3080
    partition: visual  # Slurm has no type for these GPUs, so a feature selects them
    constraint: rtx3080
    qos: short
    max_time: 30m
    options: [--reservation=teaching]

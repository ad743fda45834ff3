# The default study: a quick run of each kind of workload, shown beside the reference results.
# docs/reference/study.md explains each key.
name: default
devices: auto
include: reference
claims: [transport, life, nbody, dsmc, sortscan, speed, voxel]
experiments:
  - workload: rng
    backends: [numpy, numba_cpu, cupy, cupy_fused, curand, numba_cuda, numba_cuda_tuned, cuda, cuda_tuned]
    sizes: [1e5, 1e8]
    budget_s: 0.5
  - workload: slab
    backends: [numpy, numba_cpu, cupy, cupy_fused, numba_cuda, numba_cuda_tuned, cuda, cuda_tuned]
    sizes: [1e5, 1e8]
    budget_s: 0.5
  - workload: life
    backends: [numba_cpu, cuda, cuda_tuned]
    sizes: [256, 2048]
    budget_s: 0.3
  - workload: nbody
    backends: [mpi, cuda_tuned]
    sizes: [256, 4096]
    ranks: 2
    budget_s: 0.3
  - workload: scattering
    backends: [numba_cpu, cuda_tuned]
    sizes: [1e4, 1e7]
    budget_s: 0.3
  - workload: scan
    backends: [numpy, pyopencl, cub, cuda_tuned]
    sizes: [1e7]
    budget_s: 0.3
  - workload: sort
    backends: [numpy, cuda_tuned]
    sizes: [1e7]
    budget_s: 0.3

# Shows how much two runs of the same code differ on a GPU: 50 cells, from microseconds to 60 ms.
# Run it, run it again with `-R measure`, and then run `kernelwatt compare --previous
# repeatability`.
name: repeatability
devices: gpu
repeats: 3
experiments:
  - &quick
    workload: rng
    backends: [cuda, cuda_tuned, cupy, curand]
    sizes: [1e5, 1e7, 1e9]
    budget_s: 0.3
  - {<<: *quick, workload: slab, backends: [cuda, cuda_tuned, cupy_fused], sizes: [1e5, 1e7, 1e9]}
  - {<<: *quick, workload: slab, backends: [cupy, numba_cuda_tuned], sizes: [1e6, 1e9]}
  - {<<: *quick, workload: life, backends: [cuda, cuda_tuned], sizes: [100, 500, 2000]}
  - {<<: *quick, workload: nbody, backends: [cuda, cuda_tuned], sizes: [4096]}
  - {<<: *quick, workload: scattering, backends: [cuda, cuda_tuned], sizes: [1e6, 1e8]}
  - {<<: *quick, workload: dsmc, backends: [cuda, cuda_tuned], sizes: [1e4]}
  - {<<: *quick, workload: scan, backends: [cub, cuda_tuned, pyopencl], sizes: [1e5, 1e7]}
  - {<<: *quick, workload: sort, backends: [cub, cuda_tuned], sizes: [1e5, 1e7]}
  - {<<: *quick, workload: sort_by_key, backends: [cub], sizes: [1e6]}

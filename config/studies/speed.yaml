# Each tuned backend beside its peers, at a size that fills a large card.
name: speed
devices: auto
experiments:
  - workload: rng
    precisions: [f32]
    sizes: [1e9]
    timeout_s: 600
  - workload: slab
    backends: [numpy, numba_cpu, cupy, cupy_fused, numba_cuda, numba_cuda_tuned, cuda, cuda_tuned]
    precisions: [f32]
    sizes: [1e9]
    timeout_s: 600
  - workload: life
    backends: [numpy, numba_cpu]
    sizes: [4096]
  - workload: life
    backends: [cuda, cuda_tuned]
    sizes: [65536]
    timeout_s: 600
  - workload: nbody
    backends: [numba_cuda, cuda, cuda_tuned]
    precisions: [f32]
    sizes: [262144]
    budget_s: 4
    timeout_s: 600
  - workload: scattering
    backends: [cupy, numba_cuda, cuda, cuda_tuned]
    precisions: [f32]
    sizes: [1e9]
    timeout_s: 600
  - workload: dsmc
    backends: [cuda, cuda_tuned]
    precisions: [f32]
    sizes: [1e7, 1e8]
    timeout_s: 600
  - workload: scan
    backends: [cub, cuda_tuned]
    sizes: [1e8]
    budget_s: 0.3
  - workload: sort
    backends: [cub, thrust, cuda_tuned]
    sizes: [1e8]
    params: {distribution: [uniform, few_distinct, sorted, reversed, skewed]}
    budget_s: 0.3

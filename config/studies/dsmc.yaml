# A rarefied gas: cost against n, what each rung of the ladder gains, and the relaxation.
name: dsmc
devices: auto
experiments:
  - workload: dsmc
    sizes: [1e4..1e7]
    timeout_s: 600
  - workload: dsmc
    backends: [cuda, cuda_sorted, cuda_tuned]
    sizes: [1e8]
    timeout_s: 600
  - workload: dsmc
    backends: &some [numba_cpu, cuda_metropolis, cuda_tuned]
    sizes: [1e6]
    params: {gas: maxwell, steps: 40}
  - workload: dsmc
    precisions: [f32, f64]
    sizes: [1e6]
    params: &hot {gas: nitrogen, temperature: 10_000}
  - workload: dsmc  # long enough for equipartition
    backends: *some
    sizes: [1e5]
    params: {<<: *hot, dt: 1e-7, steps: 100}
  - workload: dsmc
    backends: [cuda, cuda_tuned]
    sizes: [1e7]
    energy: [1e7]
  - workload: dsmc
    backends: &ladder [cuda, cuda_coalesced, cuda_sorted, cuda_metropolis, cuda_tuned]
    sizes: [1e6]
    params: *hot
    profilers: {ncu: [1e6]}
    timeout_s: 600
  - workload: dsmc
    backends: *ladder
    sizes: [1e6]
    profilers: {ncu: [1e6]}
    timeout_s: 600

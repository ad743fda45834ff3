# Profiles each optimisation of the DSMC workload with ncu, to show why it gains or loses time. Also
# shows how the gases relax to equilibrium.
name: dsmc_ladder
devices: auto
experiments:
  - workload: dsmc
    backends: &some [numba_cpu, cuda_metropolis, cuda_tuned]
    sizes: [1e6]
    params: {gas: maxwell, steps: 40}
  - workload: dsmc
    precisions: [f32, f64]
    sizes: [1e6]
    params: &hot {gas: nitrogen, temperature: 10_000}
  - workload: dsmc  # runs long enough for the gas to reach equipartition
    backends: *some
    sizes: [1e5]
    params: {<<: *hot, dt: 1e-7, steps: 100}
  - &profiled
    workload: dsmc
    backends: [cuda, cuda_coalesced, cuda_sorted, cuda_metropolis, cuda_tuned]
    sizes: [1e6]
    profilers: {ncu: [1e6]}
    timeout_s: 600
  - {<<: *profiled, params: *hot}

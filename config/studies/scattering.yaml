# Photons in a scattering slab: the cost of each backend, and how the Monte Carlo error falls with
# n.
name: scattering
devices: auto
experiments:
  - workload: scattering
    precisions: [f32, f64]
    sizes: [1e3..1e9 x100]
    max_n: {cpu: 1e7}
    budget_s: 0.3
  - workload: scattering
    backends: [numba_cpu, cuda, cuda_tuned]
    sizes: [1e3..1e7 x100]
    params: {source: emission}
    budget_s: 0.3
  - workload: scattering
    backends: [cuda, cuda_tuned]
    sizes: [1e9]
    energy: [1e9]
    profilers: {ncu: [1e9]}
    budget_s: 0.3

# Uses the transport paper's protocol (see transport.yaml) as well as kernelwatt's own: 100 timed
# runs at every power of ten, and the power polled every 5 s for 20 minutes for each cell. It takes
# over two hours for each GPU.
name: transport_paper
extends: transport
experiments:
  - &sweep
    workload: rng
    backends: [cuda, numba_cuda, cupy]
    precisions: [f32, f64]
    sizes: [1e4..1e9, 2e9]
    protocol: [fixed, adaptive]
    budget_s: 0.3
  - {<<: *sweep, workload: slab}
  - &polled
    <<: *sweep
    precisions: f32
    sizes: 1e9
    energy: 1e9
    energy_polling: {interval_s: 5, duration_s: 1200}
  - {<<: *polled, workload: slab}
  - <<: *sweep
    workload: slab
    backends: [cuda, numba_cuda]
    sizes: 2e9
    params: {generator: [xoroshiro, xorwow]}

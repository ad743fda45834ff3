# Measures the energy, in joules, that each GPU backend of rng and slab uses.
name: energy
devices: gpu
experiments:
  - &metered
    workload: rng
    sizes: [1e9]
    energy: [1e9]
  - <<: *metered
    workload: slab

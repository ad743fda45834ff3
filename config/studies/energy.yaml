# What each GPU backend of rng and slab costs in joules.
name: energy
devices: gpu
experiments:
  - &metered
    workload: rng
    sizes: [1e9]
    energy: [1e9]
  - <<: *metered
    workload: slab

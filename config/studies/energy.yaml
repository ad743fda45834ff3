# What each GPU backend costs in joules.
name: energy
devices: gpu
experiments:
  - &metered
    workload: rng
    sizes: [1e9]
    energy: [1e9]
  - <<: *metered
    workload: slab

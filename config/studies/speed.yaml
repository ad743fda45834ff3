# Each tuned backend beside its peers, at a size that fills a large card.
name: speed
devices: auto
experiments:
  - workload: rng
    precisions: [f32]
    sizes: [1e9]
    timeout_s: 600
  - workload: slab
    precisions: [f32]
    sizes: [1e9]
    timeout_s: 600

# Runs the two programs of the Life post (see life.yaml) on all of its grids, up to 20,000².
name: life_paper
extends: life
experiments:
  - workload: life
    backends: [serial, cuda_block_per_cell]
    sizes: [10, 30, 100, 300, 1000, 2000, 5000, 10_000, 20_000]
    profilers: {nsys: 2000}
    budget_s: 0.3
    timeout_s: 3600

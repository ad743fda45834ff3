name: matmul_tuned
plugins: .
experiments:
  - workload: matmul
    backends: [tiled, cublas]
    sizes: 4096
    tune: time      # or energy
    budget_s: 0.2

name: kept
plugins: smoothing
devices: cpu
experiments:
  - workload: smoothing
    sizes: 2000
    params: {weights: weights.txt, edges: wrap, passes: 3}
    budget_s: 0.02
  - workload: life
    backends: numpy
    sizes: 16
    budget_s: 0.02

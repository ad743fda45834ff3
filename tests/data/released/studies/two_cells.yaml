name: two cells
experiments:
  - {workload: rng, backends: [numpy, cuda], sizes: 1e9}

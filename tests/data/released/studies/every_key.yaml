name: every key
extends: base.yaml
devices: [cpu, A100]
include: [../bundle.jsonl, energy-h100, reference]
claims: [transport]
experiments:
  - workload: slab
    backends: [numpy, CUDA-Tuned]
    precisions: double
    sizes: [1e3..1e5 x100]
    params: {layers: 5, seed: 7}
    max_n: {cpu: 1e4}
    budget_s: 0.5
    timeout_s: 30
    energy: [2^20]
    energy_polling: {interval_s: 5, duration_s: 60}
  - workload: rng
    backends: cuda
    sizes: 1_000
    protocol: [adaptive, fixed, batch]
    profilers: {nsys: [1000], nvprof: [1000], ncu: [1000]}
  - workload: nbody
    backends: [mpi, mpi_cuda]
    sizes: 64
    ranks: [2..8 x4, n]
  - workload: cups
    backends: cuda
    sizes: 100..200 +100
    max_n: {cuda: 100}
  - workload: smoothing
    backends: loop
    sizes: 10
    params: {weights: ../folder/weights.txt, edges: [edge, wrap]}

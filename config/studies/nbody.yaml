# Checks a write-up that compares N-body on a ring of MPI ranks with one GPU, and measures the
# ring's strong scaling. It is sized for 16 cores. The study nbody_paper has all of the write-up's
# sizes, with up to 256 ranks.
name: nbody
devices: auto
experiments:
  - &quick
    workload: nbody
    backends: [mpi, cuda]
    sizes: [2, 8, 32]
    budget_s: 0.3
    timeout_s: 600
  - {<<: *quick, backends: mpi, ranks: n}
  - {<<: *quick, backends: [mpi, cuda, cuda_tuned], sizes: [256, 2048], ranks: [1, 8]}
  - {<<: *quick, backends: [mpi, cupy, numba_cuda, cuda], sizes: 8192, ranks: [1..8 x2]}
  - {<<: *quick, backends: mpi_cuda, sizes: 8192, ranks: 1}
  - {<<: *quick, backends: cuda, sizes: [2^15, 2^17, 2^18]}
  - {<<: *quick, backends: [cuda, cuda_tuned], sizes: 2^15, energy: 2^15}

claims:
  - <<: &nbody {source: A write-up of N-body on an MPI ring against one GPU, workload: nbody}
    name: nbody-crossover
    says: With a rank for each body, MPI is faster than the GPU only for a few dozen bodies.
    of: with_transfers_s
    crossover: &ring [{backend: mpi, ranks: n}, cuda]
    published: {A cluster and a card of 480 cores: 38}
    note: The published size is where its timings cross, between 32 and 64. Where we run more ranks than we have cores, the ranks share cores.
    points:
      MPI: &mpi {2: 0.004904, 4: 0.010492, 8: 0.024313, 16: 0.07607, 32: 0.261535, 64: 1.516904, 128: 7.077777, 256: 33.671758}
      GPU with transfers: &gpu {2: 0.093234, 4: 0.118949, 8: 0.115853, 16: 0.218249, 32: 0.342299, 64: 0.630782, 128: 1.171649, 256: 2.293604}
  - <<: *nbody
    name: nbody-crossover-best-ranks
    says: With the ranks that suit it best, MPI is faster than the GPU only for a few dozen bodies.
    of: with_transfers_s
    crossover: [{backend: mpi, ranks: [1..16 x2, n]}, cuda]
    published: {A cluster and a card of 480 cores: 38}
    note: The write-up tried only a rank for each body.
  - <<: *nbody
    name: nbody-speed-up
    says: At 256 bodies, with a rank for each, the GPU is many times faster.
    of: with_transfers_s
    n: 256
    ratio: *ring
    published: {A cluster and a card of 480 cores: 33.671758 / 2.293604}
    note: >-
      The study nbody_paper has these cells. For an efficiency, the write-up's text divides this by
      the GPU's cores (0.031) and its code by n (0.057); nbody's view draws both.
  - <<: *nbody
    name: nbody-mpi-quadratic
    says: With a rank for each body, MPI's time is quadratic in n.
    n: 8..256
    exponent: {backend: mpi, ranks: n}
    published: {A cluster: 2}
    points: {MPI: *mpi}
  - <<: *nbody
    name: nbody-gpu-linear
    says: While the GPU has cores to spare, its time is linear in n.
    n: 32..3000
    exponent: cuda
    published: {A card of 480 cores: 1}
    note: With few bodies, a newer GPU spends its time on launches, which hides the work.
    points: &long
      GPU kernel: {2: 0.013802, 4: 0.033688, 8: 0.065721, 16: 0.133908, 32: 0.273182, 64: 0.545879, 128: 1.095429, 256: 2.200763,
        1000: 8.589575, 2000: 17.795616, 3000: 28.092732, 4000: 69.168606, 5000: 88.002472, 6000: 107.423032, 7000: 129.736739, 10_000: 269.238308}
      GPU with transfers: {<<: *gpu, 1000: 8.653367, 2000: 17.86395, 3000: 28.156505, 4000: 69.230652, 5000: 88.070248, 6000: 107.483798,
        7000: 129.80779, 10_000: 269.304295}
  - <<: *nbody
    name: nbody-gpu-quadratic
    says: From about six bodies a core, the GPU's time is quadratic in n.
    n: 1e5..1e6
    exponent: cuda
    published: {A card of 480 cores: 2}
    note: In the write-up, that was from n = 3,000. On an H100, six bodies for each core make n = 1e5.
    points: *long

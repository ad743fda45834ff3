# Runs all the sizes of the N-body write-up (see nbody.yaml). Its 256 ranks need about 64 GB of
# memory, and the comparison is only fair to MPI on a cluster.
name: nbody_paper
extends: nbody
experiments:
  - &all
    workload: nbody
    backends: [mpi, cuda]
    sizes: [2..256 x2]
    budget_s: 0.3
    timeout_s: 1800
  - {<<: *all, backends: mpi, ranks: n}
  - {<<: *all, backends: cuda, sizes: [1000..7000 +1000, 10_000, 2^17..2^19]}

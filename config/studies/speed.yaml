# Compares each tuned backend with the other backends of its workload, at the sizes for which it has
# a speed target. The targets are the claims below.
name: speed
devices: auto
experiments:
  - &quick
    workload: rng
    backends: [cupy, cupy_fused, curand, numba_cuda, numba_cuda_tuned, cuda, cuda_tuned]
    sizes: 1e9
    budget_s: 0.3
    timeout_s: 600
  - {<<: *quick, workload: slab, backends: [cupy, cupy_fused, numba_cuda, numba_cuda_tuned, cuda, cuda_tuned]}
  - {<<: *quick, backends: cuda_tuned, energy: 1e9}
  - {<<: *quick, workload: slab, backends: cuda_tuned, energy: 1e9}
  - {<<: *quick, workload: life, backends: [numpy, numba_cpu], sizes: 4096}
  - {<<: *quick, workload: life, backends: [cuda, cuda_tuned], sizes: 65536}
  - {<<: *quick, workload: nbody, backends: [numba_cuda, cuda], sizes: 262144}
  - {<<: *quick, workload: nbody, backends: cuda_tuned, sizes: 262144, budget_s: 2}
  - {<<: *quick, workload: nbody, backends: mpi, sizes: 32768, ranks: [1, 8]}
  - {<<: *quick, workload: scattering, backends: [cupy, numba_cuda, cuda, cuda_tuned]}
  - {<<: *quick, workload: scattering, backends: [cuda, cuda_tuned], energy: 1e9}
  - {<<: *quick, workload: dsmc, backends: [cuda, cuda_tuned], sizes: 1e7}
  - {<<: *quick, workload: dsmc, backends: cuda_tuned, sizes: 1e8}
  - {<<: *quick, workload: scan, backends: [cub, cuda_tuned], sizes: 1e8}
  - {<<: *quick, workload: sort, backends: thrust, sizes: 1e8}
  - <<: *quick
    workload: sort
    backends: [cub, cuda_tuned]
    sizes: 1e8
    params: {distribution: [uniform, few_distinct, sorted, reversed, skewed]}

claims:
  - <<: &target {source: kernelwatt's own targets for an H100 or H200}
    name: target-rng
    says: The tuned generator is ahead of cuRAND.
    workload: rng
    n: 1e9
    ratio: [curand, cuda_tuned]
    published: "> 1"
  - <<: &rate {<<: *target, of: rate, value: cuda_tuned}
    name: target-slab
    says: The tuned transport reaches its rate.
    workload: slab
    n: 1e9
    published: ">= 6.7e11"
  - <<: &numba {<<: *target, n: 1e9, ratio: [numba_cuda, numba_cuda_tuned]}
    name: target-rng-numba
    says: Tuned Numba generates numbers faster than plain Numba.
    workload: rng
    published: ">= 3"
  - {<<: *numba, name: target-slab-numba, says: Tuned Numba transports faster than plain Numba., workload: slab, published: ">= 2"}
  - {<<: *rate, name: target-life, says: Tuned Life reaches its rate., workload: life, n: 65536, published: ">= 2.2e13"}
  - <<: *target
    name: target-life-cpu
    says: Numba's Life is far ahead of NumPy's.
    workload: life
    n: 4096
    ratio: [numpy, numba_cpu]
    published: ">= 20"
  - {<<: *rate, name: target-nbody, says: Tuned N-body reaches its rate., workload: nbody, n: 262144, published: ">= 2.9e12"}
  - <<: &gain {<<: *target, ratio: [cuda, cuda_tuned]}
    name: target-nbody-gain
    says: Tuned N-body is ahead of shared-memory tiles.
    workload: nbody
    n: 262144
    published: ">= 1.5"
  - <<: *target
    name: target-nbody-ring
    says: The ring keeps 80% of a perfect speed-up on 8 ranks.
    workload: nbody
    backend: mpi
    n: 32768
    ratio: [{ranks: 1}, {ranks: 8}]
    published: ">= 6.4"
  - {<<: *rate, name: target-scattering, says: Tuned scattering reaches its rate., workload: scattering, n: 1e9, published: ">= 8.5e10"}
  - {<<: *gain, name: target-scattering-gain, says: Tuned scattering is ahead of plain CUDA C., workload: scattering, n: 1e9, published: ">= 4.5"}
  - {<<: *rate, name: target-dsmc, says: Tuned DSMC reaches its rate., workload: dsmc, n: 1e7, published: ">= 1e10"}
  - {<<: *gain, name: target-dsmc-gain, says: Tuned DSMC is ahead of the naive port., workload: dsmc, n: 1e7, published: ">= 3"}
  - <<: *target
    name: target-dsmc-large
    says: Tuned DSMC keeps its rate with ten times the particles.
    workload: dsmc
    backend: cuda_tuned
    of: rate
    ratio: [{n: 1e7}, {n: 1e8}]
    published: <= 1.3
  - <<: &cub {<<: *target, workload: sort, n: 1e8, ratio: [cub, cuda_tuned], published: ">= 0.8"}
    name: target-scan
    says: The tuned scan is ahead of CUB.
    workload: scan
    published: ">= 1.05"
  - {<<: *cub, name: target-sort, says: The tuned sort is ahead of CUB on uniform keys., published: ">= 1.15"}
  - {<<: *cub, name: target-sort-few, says: The tuned sort keeps up with CUB on few distinct keys., params: {distribution: few_distinct}}
  - {<<: *cub, name: target-sort-sorted, says: The tuned sort keeps up with CUB on sorted keys., params: {distribution: sorted}}
  - {<<: *cub, name: target-sort-reversed, says: The tuned sort keeps up with CUB on reversed keys., params: {distribution: reversed}}
  - {<<: *cub, name: target-sort-skewed, says: The tuned sort keeps up with CUB on skewed keys., params: {distribution: skewed}}

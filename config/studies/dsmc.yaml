# Checks the thesis "Portability of irregular randomized simulations to GPUs", working from its
# abstract: how the time grows with n, and what each of its optimisations gains. The study
# dsmc_ladder profiles each optimisation.
name: dsmc
devices: auto
experiments:
  - &quick
    workload: dsmc
    backends: [serial, cuda, cuda_tuned]
    sizes: [1e4, 1e6, 1e7]
    budget_s: 0.3
    timeout_s: 600
  - {<<: *quick, backends: [numba_cpu, numba_cuda], sizes: 1e6}
  - {<<: *quick, backends: cuda_tuned, sizes: 1e8}
  - {<<: *quick, backends: [cuda, cuda_tuned], sizes: 1e6, energy: 1e6}
  - <<: *quick
    backends: [cuda, cuda_coalesced, cuda_sorted, cuda_metropolis, cuda_tuned]
    sizes: 1e6
    params: &hot {gas: nitrogen, temperature: 10_000}
  - {<<: *quick, backends: cuda_tuned, sizes: 1e6, params: {gas: maxwell, steps: 40}}

claims:
  - <<: &dsmc {source: Portability of irregular randomized simulations to GPUs, workload: dsmc}
    name: dsmc-over-one-core
    says: For a large gas, the optimised port is up to four orders of magnitude faster than one core.
    n: 1e6..1e8
    ratio: [serial, cuda_tuned]
    published: {hardware not stated: 1e4}
    note: Only the abstract was available, so both backends are our own code. The abstract's value is a maximum.
  - <<: *dsmc
    name: dsmc-over-naive
    says: The optimised port is much faster than a naive one.
    n: 1e6..1e8
    ratio: [cuda, cuda_tuned]
    published: &more {hardware not stated: "> 1"}
    note: The abstract gives no value. cuda_tuned also has optimisations of our own.
  - <<: *dsmc
    name: dsmc-three-ideas
    says: Coalescing, sorting and Metropolis-Hastings together beat a naive port on a complex gas.
    params: *hot
    ratio: [cuda, cuda_metropolis]
    published: *more
    note: These are our versions of the ideas, which may differ from the thesis's.
  - <<: *dsmc
    name: dsmc-linear
    says: The optimised port's time is linear in the number of particles.
    n: 1e6..1e8
    exponent: cuda_tuned
    published: {hardware not stated: 1}

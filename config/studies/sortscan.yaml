# Checks the paper "A Performance Comparison of Sort and Scan Libraries for GPUs". The size 1e6 is
# just below 2^20, and 16e6 just below 2^24, to reveal a drop in throughput at a power of two. The
# study sortscan_paper uses the paper's timing protocol and all of its sizes.
name: sortscan
devices: gpu
experiments:
  - &sweep
    workload: scan
    backends: [cub, thrust, boost_compute]
    sizes: [1e4, 1e6, 2^20, 16e6, 2^24, 1e8]
    budget_s: 0.3
    timeout_s: 600
  - {<<: *sweep, workload: sort}
  - {<<: *sweep, workload: sort_by_key}
  # A merge sort, which is the algorithm of the paper's Modern GPU
  - &merge {<<: *sweep, workload: sort, backends: cub_merge, sizes: [1e4, 1e6, 1e8]}
  - {<<: *merge, workload: sort_by_key}
  # Backends that the paper does not cover
  - &others {<<: *sweep, backends: [pyopencl, cuda_tuned], sizes: [1e4, 2^20, 2^24]}
  - {<<: *others, workload: sort}
  - {<<: *others, workload: sort_by_key, sizes: [1e4, 2^20, 16e6, 2^24]}
  - &largest {<<: *sweep, backends: [cupy, cuda_tuned], sizes: 1e8}
  - {<<: *largest, workload: sort}
  - {<<: *largest, workload: sort_by_key}
  - {<<: *largest, backends: numba_cuda}
  - &metered {<<: *largest, backends: [cub, cuda_tuned], energy: 1e8}
  - {<<: *metered, workload: sort}

claims:
  - <<: &first
      source: &paper A Performance Comparison of Sort and Scan Libraries for GPUs
      n: 1e8
      order: [cub, {backend: [thrust, boost_compute]}]
      published: [GTX 480, K40]
      note: We have these three of the paper's seven libraries. Today's Thrust calls CUB.
    name: scan-cub-fastest
    says: CUB scans many keys fastest.
    workload: scan
  - {<<: *first, name: sort-cub-fastest, says: CUB sorts many keys fastest., workload: sort}
  - {<<: *first, name: sort-by-key-cub-fastest, says: CUB sorts many pairs fastest., workload: sort_by_key}
  - <<: &small
      source: *paper
      n: 1e4
      order: [cub_merge, {backend: [cub, thrust, boost_compute]}]
      published: [GTX 480, K40]
      note: >-
        The paper found this of Modern GPU. cub_merge is CUB's merge sort, and stands for the
        algorithm only, not for that library. The paper's text does not say where small sizes end,
        so we use its smallest.
    name: sort-merge-fastest-small
    says: A merge sort sorts few keys fastest.
    workload: sort
  - {<<: *small, name: sort-by-key-merge-fastest-small, says: A merge sort sorts few pairs fastest., workload: sort_by_key}
  - name: scan-cub-accesses
    source: *paper
    says: CUB's scan makes fewer than three memory accesses an element.
    workload: scan
    n: 1e8
    of: accesses
    value: cub
    published: {GTX 480 and K40: < 3}
    note: As in the paper, this is what the bandwidth would allow in that time. Ours is the measured copy bandwidth.
  - <<: &share {source: *paper, n: 1e8, of: rate}
    name: scan-boost-share
    says: Boost.Compute scans at less than a fifth of CUB's speed.
    workload: scan
    ratio: [boost_compute, cub]
    published: {GTX 480 and K40: < 20%}
  - <<: *share
    name: sort-boost-share
    says: Boost.Compute sorts at as little as a tenth of the best library's speed.
    workload: sort
    ratio: [boost_compute, {backend: [cub, thrust]}]
    published: {"R9 270, GTX 480 and K40, at worst": 10%}
  - <<: &cliff
      source: Cliffs at powers of two, which the sort and scan paper saw in other libraries
      workload: sort_by_key
      of: rate
      ratio: [{n: 2^24}, {n: 16e6}]
      published: {"CLOGS and Bolt on an R9 270, at worst": 25%}
      note: We have neither of those libraries, and no AMD GPU. The paper reports no such cliff in this library.
    name: cliff-boost
    says: Sorting pairs with Boost.Compute, throughput drops at a power of two.
    backend: boost_compute
  - <<: *cliff
    name: cliff-pyopencl
    says: Sorting pairs with PyOpenCL, throughput drops at a power of two.
    backend: pyopencl
  - <<: *cliff
    name: cliff-cub
    says: Sorting pairs with CUB, throughput drops at a power of two.
    backend: cub

# Checks the post "CUDA on the NVIDIA Jetson, Part 2": Life on grids from 100² to 20,000², with each
# phase timed both with and without waiting for the GPU. The study life_paper runs the post's two
# programs up to its largest grid.
name: life
devices: auto
experiments:
  - &post
    workload: life
    backends: [serial, cuda_block_per_cell]
    sizes: [100, 300, 1000, 2000]
    budget_s: 0.3
    timeout_s: 600
  - {<<: *post, backends: [numba_cpu, cupy, numba_cuda], sizes: 2000}
  - {<<: *post, backends: [cuda, cuda_tuned], sizes: [100, 2000, 20_000], energy: 20_000}
  - {<<: *post, backends: cuda_block_per_cell, sizes: 2000, profilers: {nsys: 2000}}

claims:
  - <<: &life {source: "CUDA on the NVIDIA Jetson, Part 2", workload: life}
    name: life-cpu-linear
    says: On one core, the time is linear in the number of cells.
    exponent: serial
    published: {Jetson Nano: 2}
    note: A grid has n² cells, so that is an exponent of 2 in n.
  - <<: &gpu {<<: *life, backend: cuda_block_per_cell}
    name: life-gpu-flat
    says: On the GPU, the simulation's time does not depend on the grid.
    exponent: {of: kernel_s}
    published: {Jetson Nano: 0}
    note: The post timed the launches without waiting for them, as life-launches-flat does.
  - <<: *gpu
    name: life-launches-flat
    says: The time of the launches does not depend on the grid.
    exponent: {of: enqueue_s}
    published: {Jetson Nano: 0}
  - <<: *gpu
    name: life-total-flat
    says: Up to a million cells, the whole program's time does not depend on the grid.
    n: 100..1000
    exponent: {of: total_s}
    published: {Jetson Nano: 0}
    note: The post's time includes starting CUDA, about 0.4 s in its profile. Our total does not.
  - <<: *gpu
    name: life-total-linear
    says: Beyond a million cells, the whole program's time is linear in them.
    n: 1000..20_000
    exponent: {of: total_s}
    published: {Jetson Nano: 2}
  - <<: *gpu
    name: life-time-under-free
    says: If nothing waits for the kernels, cudaFree takes far longer than the launches.
    n: 1000..2000
    ratio: [{of: unsynchronised_free_s}, {of: enqueue_s}]
    published: {Jetson Nano: 5.2041 / 9.2675e-3}
  - <<: *gpu
    name: life-free-is-the-cost
    says: Freeing the grid costs far more than the simulation.
    n: 1000..2000
    ratio: [{of: free_s}, {of: kernel_s}]
    published: {Jetson Nano: 5.2041 / 9.2675e-3}
    note: Here both are synchronised. cudaFree waits for the GPU, so it is charged with any kernels still queued.

# Profiles where the time goes, and checks kernelwatt's kernel times against those from nsys, for
# kernels that take from microseconds to 50 ms.
name: profilers
devices: gpu
experiments:
  - workload: rng
    sizes: [1e7]
    profilers: {nsys: [1e7]}
  - workload: rng
    backends: [cuda, numba_cuda, cuda_tuned]
    sizes: [1e9]
    profilers: {nsys: [1e9], ncu: [1e9]}
  - workload: slab
    backends: [cuda_tuned]
    sizes: [1e8]
    profilers: {nsys: [1e5, 1e8, 4e10], ncu: [1e8]}
  - workload: slab
    backends: [cupy, cuda]
    sizes: [1e8]
    profilers: {nsys: [1e8]}

# Checks Askar et al., "Exploring Numba and CuPy for GPU-Accelerated Monte Carlo Radiation
# Transport". The study transport_paper adds the paper's slow protocol: 100 timed runs, and 20
# minutes of power polling for each cell.
#
# The paper compares CUDA C, Numba and CuPy. PyTorch, Triton and JAX are measured beside them if the
# extras torch, triton and jax are installed, and are skipped otherwise. No claim needs them.
name: transport
devices: gpu
experiments:
  - &sweep  # Figures 1 to 3, and Tables 2 and 3
    workload: rng
    backends: [cuda, numba_cuda, cupy, torch, triton, jax]
    precisions: [f32, f64]
    sizes: [1e4, 1e6, 1e8, 2e9]
    budget_s: 0.3
  - {<<: *sweep, workload: slab}
  - {<<: *sweep, precisions: f32, sizes: 1e9, energy: 1e9}
  - {<<: *sweep, precisions: f32, sizes: 1e9, energy: 1e9, workload: slab}
  - {<<: *sweep, workload: slab, backends: cupy, precisions: f64, sizes: 1e9}
  - &alike  # CUDA C and Numba, each with both random number generators
    <<: *sweep
    workload: slab
    backends: [cuda, numba_cuda]
    precisions: f32
    sizes: 2e9
    params: {generator: [xoroshiro, xorwow]}
  - {<<: *alike, backends: numba_cuda, precisions: f64, params: {generator: xorwow}}

claims:
  # Figure 1, left
  - <<: &rng
      source: &paper Askar et al., Exploring Numba and CuPy for GPU-Accelerated Monte Carlo Radiation Transport
      workload: rng
      n: 2e9
    name: rng-kernel-numba
    says: Numba's kernel stores random numbers far more slowly than CUDA C's.
    ratio: &numba [numba_cuda, cuda]
    n: &large 1e9..2e9
    published: {A100 at 2e9: 22}
    note: &stores >-
      One possible explanation of a difference: in the authors' public code, which is older than the
      paper and may not be what was timed, CUDA C stores one number a thread and the others n.
  - <<: *rng
    name: rng-kernel-cupy
    says: CuPy's kernel stores random numbers far more slowly than CUDA C's.
    ratio: &cupy [cupy, cuda]
    n: *large
    published: {A100 at 2e9: 7.8}
    note: *stores
  - <<: *rng
    name: rng-kernel-numba-small
    says: For few numbers, CUDA C's kernel is ahead of Numba's.
    n: 1e4
    ratio: *numba
    published: {A100: 1.21}
  - <<: *rng
    name: rng-kernel-cupy-small
    says: For few numbers, CUDA C's kernel is ahead of CuPy's.
    n: 1e4
    ratio: *cupy
    published: {A100: 1.67}
  - <<: *rng
    name: rng-total-numba
    says: In total time, Numba generates numbers more slowly than CUDA C.
    of: total_s
    ratio: *numba
    n: *large
    published: {A100 at 2e9: 3.22}
    note: &total Our total runs from allocate to download; the paper's may take in more of the program.
  - <<: *rng
    name: rng-total-cupy
    says: In total time, CuPy generates numbers more slowly than CUDA C.
    of: total_s
    ratio: *cupy
    n: *large
    published: {"A100 at 2e9, Figure 1": 1.72, "A100 at 1e9, Table 2's energy over its power": 0.89}
    note: The paper's two figures disagree, as its Table 2 implies that CuPy took less time.

  # Figure 1, right
  - <<: &slab {source: *paper, workload: slab, n: 2e9}
    name: slab-kernel-numba
    says: Numba's transport kernel is slower than CUDA C's, but not by much.
    ratio: *numba
    n: *large
    published: {A100 at 2e9: 1.53}
    note: >-
      One possible explanation of a difference: in the public code, CUDA C hands the absorbed
      particles to the next layer and the others the survivors, which takes 1.53 times the draws.
      Against that, the paper found no gap once both had one generator.
  - <<: *slab
    name: slab-kernel-cupy
    says: CuPy's transport kernels are far slower than CUDA C's.
    ratio: *cupy
    n: *large
    published: {A100 at 2e9: 14.2}
  - <<: *slab
    name: slab-kernel-cupy-small
    says: For few particles too, CuPy's kernels are far slower.
    n: 1e4
    ratio: *cupy
    published: {A100: 8.5}
  - <<: *slab
    name: slab-total-numba
    says: In total time, Numba transports particles more slowly than CUDA C.
    of: total_s
    ratio: *numba
    n: *large
    published: {A100 at 2e9: 5.78}
    note: *total
  - <<: *slab
    name: slab-total-cupy
    says: In total time, CuPy transports particles more slowly than CUDA C.
    of: total_s
    ratio: *cupy
    n: *large
    published: {A100 at 2e9: 5.24}
  - <<: &pooled
      <<: *slab
      of: total_s
      n: 1e6
      note: The paper credits CuPy's memory pool. Our total empties it first, and the tables of phases give the time with a warm one.
    name: slab-total-cupy-leads-cuda
    says: For a million particles, CuPy finishes before CUDA C.
    ratio: [cuda, cupy]
    published: {A100: 3.06}
  - <<: *pooled
    name: slab-total-cupy-leads-numba
    says: For a million particles, CuPy finishes before Numba.
    ratio: [numba_cuda, cupy]
    published: {A100: 4.72}
  - <<: *pooled
    name: slab-total-crossover
    says: CUDA C overtakes CuPy in total time only for many particles.
    n: 1e4..2e9
    crossover: *cupy
    published: {A100: 1e8}
  - <<: &level
      <<: *slab
      ratio: *numba
      published: {A100: < 1.1}
      note: The paper gives no value for the gap that remained; we take negligible to mean under 10%.
    name: slab-same-generator
    says: With xoroshiro128+ in both, Numba no longer trails CUDA C.
    params: {generator: xoroshiro}
  - <<: *level
    name: slab-same-generator-xorwow
    says: With XORWOW in both, Numba no longer trails CUDA C.
    params: {generator: xorwow}

  # Figure 2
  - <<: *rng
    name: rng-f64-cuda
    says: CUDA C stores f64 numbers more slowly than f32 ones.
    backend: cuda
    ratio: &precisions [{precision: f64}, {precision: f32}]
    published: {A100: 1.77}
  - <<: *rng
    name: rng-f64-cuda-small
    says: For a million numbers, CUDA C is a little slower in f64.
    backend: cuda
    n: 1e6
    ratio: *precisions
    published: {A100: 1.17}
  - <<: *rng
    name: rng-f64-numba
    says: Numba stores f64 numbers a little more slowly than f32 ones.
    backend: numba_cuda
    ratio: *precisions
    published: {A100: 1.125}
  - <<: *rng
    name: rng-f32-crossover-numba
    says: In Numba, f32 overtakes f64 only for many numbers.
    backend: numba_cuda
    n: 1e4..2e9
    crossover: *precisions
    published: {A100: 6e7}
  - <<: *slab
    name: slab-f64-cupy
    says: CuPy's transport is somewhat slower in f64.
    backend: cupy
    n: 1e9
    ratio: *precisions
    published: {A100: 1.43}
  - <<: *slab
    name: slab-f64-numba
    says: Numba's transport is much slower in f64.
    backend: numba_cuda
    ratio: *precisions
    published: {A100: 2.74}
  - <<: *slab
    name: slab-f64-numba-small
    says: For few particles, Numba is a little slower in f64.
    backend: numba_cuda
    n: 1e4
    ratio: *precisions
    published: {A100: 1.08}
  - <<: *rng
    name: rng-numba-f64-in-f32
    says: Numba makes its f32 numbers in f64.
    of: f64_instructions
    value: numba_cuda
    published: {Numba 0.58.1: "> 0"}
  - <<: *slab
    name: slab-numba-f64-logarithm
    says: Numba's f32 transport kernel takes its logarithm in f64.
    backend: numba_cuda
    params: {generator: xorwow}
    of: f64_instructions
    ratio: [{precision: f32}, {precision: f64}]
    published: {Numba 0.58.1: "> 0.5"}
    note: >-
      The bound is our reading. With XORWOW, the logarithm is most of the f64 kernel's f64
      instructions, so an f32 kernel that took it in f64 would keep most of them.

  # Tables 2 and 3
  - <<: &energy {source: *paper, n: 1e9, of: total_joules_per_unit}
    name: rng-energy-numba
    says: A number costs Numba more energy than CUDA C.
    workload: rng
    ratio: *numba
    published: {A100: 2.46e-9 / 1.17e-9}
  - <<: *energy
    name: rng-energy-cupy
    says: A number costs CuPy more energy than CUDA C.
    workload: rng
    ratio: *cupy
    published: {A100: 2.82e-9 / 1.17e-9}
  - <<: *energy
    name: slab-energy-numba
    says: A particle costs Numba more energy than CUDA C.
    workload: slab
    ratio: *numba
    published: {A100: 15.9e-9 / 4.34e-9}
  - <<: *energy
    name: slab-energy-cupy
    says: A particle costs CuPy more energy than CUDA C.
    workload: slab
    ratio: *cupy
    published: {A100: 22.1e-9 / 4.34e-9}
  - <<: &power {<<: *energy, of: power_w}
    name: rng-power-numba
    says: Generating numbers, Numba draws more power than CUDA C.
    workload: rng
    ratio: *numba
    published: {A100: 81 / 76, V100: 145 / 85, RTX 3080: 174 / 129}
  - <<: *power
    name: rng-power-cupy
    says: Generating numbers, CuPy draws far more power than CUDA C.
    workload: rng
    ratio: *cupy
    published: {A100: 206 / 76, V100: 211 / 85, RTX 3080: 293 / 129}
  - <<: *power
    name: slab-power-numba
    says: In transport, Numba draws less power than CUDA C.
    workload: slab
    ratio: *numba
    published: {"A100, Table 2": 68 / 125, "A100, Table 3": 68 / 141, V100: 85 / 200, RTX 3080: 133 / 225}
    note: &tables The paper gives CUDA C's power on the A100 as 125 W in Table 2, and as 141 W in Table 3.
  - <<: *power
    name: slab-power-cupy
    says: In transport, CuPy draws more power than CUDA C.
    workload: slab
    ratio: *cupy
    published: {"A100, Table 2": 221 / 125, "A100, Table 3": 221 / 141, V100: 229 / 200, RTX 3080: 297 / 225}
    note: *tables
  - <<: &busy {<<: *energy, of: utilisation}
    name: rng-utilisation-numba
    says: Generating numbers, Numba keeps the GPU as busy as CUDA C does.
    workload: rng
    ratio: *numba
    published: {A100: 100% / 100%}
  - <<: *busy
    name: rng-utilisation-cupy
    says: Generating numbers, CuPy keeps the GPU as busy as CUDA C does.
    workload: rng
    ratio: *cupy
    published: {A100: 100% / 100%}
  - <<: *busy
    name: slab-utilisation-numba
    says: In transport, Numba's seeding on the host leaves the GPU idle.
    workload: slab
    ratio: *numba
    published: {A100: 10% / 46%}
  - <<: *busy
    name: slab-utilisation-cupy
    says: In transport, CuPy keeps the GPU busier than CUDA C does.
    workload: slab
    ratio: *cupy
    published: {A100: 100% / 46%}

  # Figure 3
  - <<: *slab
    name: cards-cupy-bandwidth
    says: CuPy's transport is slower on the GPU with less bandwidth.
    backend: cupy
    ratio: [{device: H100}, {device: H200}]
    published: {V100 over A100 at 1e8: 1.49, RTX 3080 over A100 at 1e8: 1.72}
    note: >-
      Our two GPUs stand in for the paper's, whose bandwidths differ by factors of 1.73 and 2.05.
      We take a larger n, where the hosts' speeds count for less. Our CuPy waits on the host
      after each layer, which may still hide the bandwidth.
  - <<: *slab
    name: cards-numba-f64-rate
    says: Numba's transport is far slower on a GPU that is slow in f64.
    backend: numba_cuda
    ratio: [{device: "3080"}, {device: A100}]
    published: {RTX 3080 over A100: 6.7}
    note: To test it, include a bundle of this study from each of these GPUs.
  - <<: *power
    name: cards-power
    says: The older GPU draws more power for CUDA C's transport.
    workload: slab
    backend: cuda
    ratio: [{device: V100}, {device: A100}]
    published: {Table 3: 200 / 141, Table 3 over Table 2: 200 / 125}
    note: To test it, include a bundle of this study from each of these GPUs.

# Photon transport in three dimensions: our backends beside MCX, on three of MCX's benchmarks. The
# targets are the claims below. They need the extra mcx, without which its cells are skipped.
name: voxel
devices: auto
experiments:
  - &quick
    workload: voxel
    backends: [numba_cpu, cupy, cuda_tuned]
    sizes: 1e7
    budget_s: 0.3
    timeout_s: 600  # MCX's first call takes up to two minutes, while the driver compiles its PTX
  - {<<: *quick, backends: cuda_tuned, profilers: {ncu: 1e7}}
  - &full {<<: *quick, backends: [cuda, numba_cuda], sizes: 1e8, params: {scene: [cube60b, skinvessel]}}
  - {<<: *full, params: {scene: cube60}, energy: 1e8}
  - {<<: *full, params: {scene: cube60}, backends: [cuda, cuda_tuned], precisions: f64}
  - {<<: *full, params: {scene: cube60}, backends: mpi_cuda, ranks: 2}
  - <<: *full
    backends: [mcx, cuda_tuned]
    params: {scene: [cube60, cube60b, skinvessel]}
    energy: 1e8
    budget_s: 4

claims:
  - &cube60_kernel
    name: target-voxel-cube60
    source: kernelwatt's own targets for an H100 or H200
    says: On cube60, the tuned kernel is ahead of MCX's.
    workload: voxel
    n: 1e8
    ratio: [mcx, cuda_tuned]
    published: ">= 2.2"
  - &cube60b_kernel
    <<: *cube60_kernel
    name: target-voxel-cube60b
    says: With reflection, the tuned kernel is ahead of MCX's.
    params: {scene: cube60b}
    published: ">= 2"
  - &skinvessel_kernel
    <<: *cube60_kernel
    name: target-voxel-skinvessel
    says: On skinvessel, the tuned kernel is ahead of MCX's.
    params: {scene: skinvessel}
    published: ">= 1.5"
  - <<: *cube60_kernel
    name: target-voxel-cube60-energy
    says: On cube60, the tuned backend takes at most half of MCX's energy for a photon.
    of: total_joules_per_unit
    published: ">= 2"
    note: MCX's kernel cannot be metered alone, so this compares whole passes.
  - <<: *cube60_kernel
    name: target-voxel-cube60-total
    says: On cube60, the tuned backend's total time is ahead of MCX's whole call.
    of: total_s
  - <<: *cube60b_kernel
    name: target-voxel-cube60b-total
    says: With reflection, the tuned backend's total time is ahead of MCX's whole call.
    of: total_s
  - <<: *skinvessel_kernel
    name: target-voxel-skinvessel-total
    says: On skinvessel, the tuned backend's total time is ahead of MCX's whole call.
    of: total_s

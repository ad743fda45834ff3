name: paper
include: ../bundle.jsonl
claims:
  - name: Tuned gap
    says: The tuned kernel is far faster.
    source: A paper
    note: Every text of a claim.
    workload: scattering
    precision: f32
    params: {tau: 2}
    protocol: adaptive
    device: H100
    n: 1e3..1e7
    ratio: [cuda, cuda_tuned]
    published: {A100: 206 / 76, V100: 22x}
  - name: rungs
    workload: dsmc
    params: {gas: nitrogen, temperature: 10000}
    order: [cuda_tuned, cuda_coalesced, cuda]
    published: A100
  - name: worth-a-card
    workload: nbody
    of: total_s
    crossover:
      - {backend: mpi, ranks: [1, 8], device: cpu}
      - {backend: cuda, device: gpu}
    published: 100
    points: {MPI: {2: 0.0049, 4: 0.0105}}
  - {name: slope, workload: sort, exponent: cub, published: 1}
  - name: best
    value: {workload: sort, backend: [cub, thrust], precision: u32, n: 1e8, of: rate}
    published: ">= 1e9"
  - {name: transfers, workload: life, value: cuda, of: with_transfers_s, published: < 3}
  - {name: enqueue, workload: life, value: cuda, of: enqueue_s, published: < 3}
  - {name: free, workload: life, value: cuda, of: free_s, published: < 3}
  - {name: late-free, workload: life, value: cuda, of: unsynchronised_free_s, published: 3}
  - {name: joules, workload: slab, value: cuda, of: joules_per_unit, published: 2.4e-9}
  - {name: all-joules, workload: slab, value: cuda, of: total_joules_per_unit, published: 1}
  - {name: power, workload: slab, value: cuda, of: power_w, published: 300}
  - {name: busy, workload: slab, value: cuda, of: utilisation, published: 90%}
  - {name: accesses, workload: sort, value: cub, of: accesses, published: 8}
  - {name: doubles, workload: slab, value: numba_cuda, of: f64_instructions, published: < 1}
  - {name: unmeasured, workload: scan, value: cub, of: kernel_s, published: 1}

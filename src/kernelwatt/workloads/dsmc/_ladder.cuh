// The kernels of the optimisation ladder: a sequence of four backends, in which each adds one
// optimisation to the one before, so that the gain of each optimisation can be measured. A
// backend's .cu file sets LADDER_STEP and includes this file.
//
// Step 1 (cuda) is the naive port. Step 2 (cuda_coalesced) stores the particles as a structure of
// arrays. Step 3 (cuda_sorted) sorts the particles by cell, and the collisions by kind: elastic,
// rotational or vibrational. Step 4 (cuda_metropolis) replaces rejection sampling with a
// Metropolis-Hastings chain.
#pragma once
#include <cub/device/device_scan.cuh>
#include <utility>

#include "../generators/philox.cuh"
#include "_physics.cuh"

constexpr bool COALESCED = LADDER_STEP >= 2, SORTED = LADDER_STEP >= 3;
constexpr Sampling SAMPLING = LADDER_STEP >= 4 ? CHAIN : REJECTION;

// The particles, as a structure of arrays if COALESCED, and otherwise as an array of structures.
struct Particles {
  Real* data;
  int64_t n;
  int columns;

  __device__ Real& operator()(int64_t i, int column) const {
    return data[COALESCED ? column * n + i : i * columns + column];
  }
};

// A particle's cell, and its position among that cell's particles.
struct Place {
  int cell, rank;
};

// Moves each particle, increments its new cell's count, and records the particle's Place.
__global__ void move(Particles p, Model model, int* counts, Place* places) {
  const int64_t i = thread_index();
  if (i >= p.n) return;
  const int cell = move_particle(p, i, model);
  places[i] = {cell, atomicAdd(&counts[cell], 1)};
}

// The last pass of a counting sort by cell. It writes the particles themselves to `spare` if
// SORTED, and otherwise their indices.
__global__ void arrange(Particles p, const Place* places, const int* starts, void* spare) {
  const int64_t i = thread_index();
  if (i >= p.n) return;
  const int to = starts[places[i].cell] + places[i].rank;
  if constexpr (SORTED) {
    const Particles sorted{static_cast<Real*>(spare), p.n, p.columns};
    for (int column = 0; column < p.columns; ++column) sorted(to, column) = p(i, column);
  } else {
    static_cast<int*>(spare)[to] = i;
  }
}

// Performs the block's collisions with little warp divergence. In each round every thread finds its
// cell's next collision. The block sorts those by kind in shared memory and then performs them, so
// that most warps take only one branch.
template <class Own, class Find> __device__ void collide_by_kind(Own& own, Find find) {
  __shared__ Collision queue[BLOCK_THREADS];
  __shared__ int counts[KINDS];
  while (true) {
    if (threadIdx.x < KINDS) counts[threadIdx.x] = 0;
    __syncthreads();  // also waits for the previous round's writes to the particles
    Collision c;
    const bool found = find(c);
    int place = found ? atomicAdd(&counts[c.kind], 1) : 0;
    const unsigned queued = __syncthreads_count(found);
    if (!queued) return;
    if (found) {
      for (int kind = 0; kind < c.kind; ++kind) place += counts[kind];
      queue[place] = c;
    }
    __syncthreads();
    if (threadIdx.x < queued) own.collide(c = queue[threadIdx.x]);
  }
}

// Performs one step's collisions, with one thread per cell. BY_KIND selects collide_by_kind, which
// is not used for atoms because all their collisions are elastic.
template <bool BY_KIND>
__global__ void collide(Particles p, Model model, int cells, const int* starts, const int* members,
                        int chain, int64_t seed, int64_t step, bool is_last, double* tallies) {
  const int64_t cell = thread_index();
  const int start = cell < cells ? starts[cell] : 0;
  const int count = cell < cells ? starts[cell + 1] - start : 0;
  Collider<Particles, SAMPLING> own{p, model, chain, is_last, {philox_at(step << 32 | cell, seed)}};
  int left = own.candidates(count);
  const auto member = [&](int k) { return SORTED ? start + k : members[start + k]; };
  const auto find = [&](Collision& c) { return own.find(c, left, count, member); };
  if constexpr (BY_KIND) collide_by_kind(own, find);
  else for (Collision c; find(c);) own.collide(c);
  own.add_tallies_to(tallies);
}

ENTRY scratch_bytes(size_t* bytes, int64_t cells) {
  int* none = nullptr;
  return cub::DeviceScan::ExclusiveSum(nullptr, *bytes, none, none, int(cells + 1));
}

// Runs all time steps. If SORTED, the two buffers are swapped in each step, so after an odd number
// of steps the particles are in `spare`.
ENTRY run(Real* particles, void* spare, Place* places, int* starts, double* tallies, void* scratch,
          size_t bytes, int64_t n, int64_t columns, int64_t cells, int64_t steps, int64_t chain,
          int64_t seed, const double* m) {
  const Model model = model_from(m);
  const auto blocks = [](int64_t threads) { return (threads + BLOCK_THREADS - 1) / BLOCK_THREADS; };
  const auto kernel = model.exchanges ? collide<SORTED> : collide<false>;
  Particles p{particles, n, int(columns)};
  cudaMemsetAsync(tallies, 0, steps * TALLIES * sizeof(double));
  for (int64_t step = 0; step < steps; ++step) {
    cudaMemsetAsync(starts, 0, (cells + 1) * sizeof(int));
    move<<<blocks(n), BLOCK_THREADS>>>(p, model, starts, places);
    if (auto error = cub::DeviceScan::ExclusiveSum(scratch, bytes, starts, starts, int(cells + 1)))
      return error;
    arrange<<<blocks(n), BLOCK_THREADS>>>(p, places, starts, spare);
    if (SORTED) spare = std::exchange(p.data, static_cast<Real*>(spare));
    kernel<<<blocks(cells), BLOCK_THREADS>>>(p, model, cells, starts, static_cast<int*>(spare),
                                             chain, seed, step, step == steps - 1,
                                             tallies + step * TALLIES);
  }
  return cudaGetLastError();
}

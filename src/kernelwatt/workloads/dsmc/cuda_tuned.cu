// The particles are stored by brick: a small box-shaped group of grid cells that one thread block
// processes. They are unordered within a brick. A block reads its brick once, performs each cell's
// collisions in shared memory, moves the particles, and appends each to the brick where it ends up.
// So a time step is one kernel, which reads and writes every particle once.
#include <cuda_pipeline.h>

#include <utility>

#include "../generators/philox.cuh"
#include "_physics.cuh"

constexpr int THREADS = 1024 / sizeof(Real), SHARED_BYTES = 43 * 1024;  // as in _bricks.py
constexpr int BLOCKS_PER_SM = 5;  // as many as fit in Hopper's shared memory
constexpr unsigned NO_SLOT = ~0u;

struct Bricks {  // as in _bricks.py
  int shift[3], across[3], capacity, cell_capacity, shared_capacity;

  __device__ int cells() const { return 1 << (shift[0] + shift[1] + shift[2]); }

  // The index of the brick that contains position x.
  __device__ int brick_at(const Real* x) const {
    const auto along = [&](int axis) { return int(x[axis]) >> shift[axis]; };
    return (along(2) * across[1] + along(1)) * across[0] + along(0);
  }

  // The index, within its brick, of the cell that contains position x.
  __device__ int cell_at(const Real* x) const {
    const auto along = [&](int axis) { return int(x[axis]) & ((1 << shift[axis]) - 1); };
    return (along(2) << shift[1] | along(1)) << shift[0] | along(0);
  }
};

// Two numbers, which are loaded and stored as one vector.
struct alignas(2 * sizeof(Real)) Pair {
  Real values[2];
};

template <int COLUMNS> struct alignas(Pair) Particle {
  static constexpr int PAIRS = COLUMNS / 2;
  static constexpr bool IS_ATOM = COLUMNS == ROTATION;
  Real at[COLUMNS];
};

// Lets the functions of _physics.cuh index an array of Particle by row and column.
template <class P> struct Rows {
  P* rows;
  __device__ Real& operator()(int i, int column) const { return rows[i].at[column]; }
};

// A brick's particle count. Atomics on one cache line are serialised, so each count is padded to a
// line of its own (COUNT_WORDS in _bricks.py).
struct alignas(128) Count {
  int value;
};

// The particles of all bricks, with `capacity` slots per brick. A step reads one Store and writes
// the other.
struct Store {
  void* particles;
  Count* counts;
};

struct Step {
  Model model;
  Bricks bricks;
  Store from, to;
  int* overflowed;
  int64_t seed, number;
  bool is_last;
  double* tallies;
};

// Starts an asynchronous copy from global to shared memory. Each thread copies one Piece at a time,
// so `bytes` is rounded up to a multiple of sizeof(Piece).
template <class Piece> __device__ void stage(void* shared, const void* global, int bytes) {
  for (int k = threadIdx.x; k * int(sizeof(Piece)) < bytes; k += THREADS)
    __pipeline_memcpy_async(static_cast<Piece*>(shared) + k, static_cast<const Piece*>(global) + k,
                            sizeof(Piece));
  __pipeline_commit();
}

// Reserves a slot in `brick` for this lane's particle, and returns the slot's index in the Store.
// Returns NO_SLOT if the brick is full, or if the lane has no particle (`brick` is negative).
// Particles that stay in their brick share one atomic per warp, and get adjacent slots. All 32
// lanes must call this function.
__device__ inline unsigned reserve(int brick, bool stays, const Step& step) {
  const int lane = threadIdx.x % WARP, capacity = step.bricks.capacity;
  const unsigned staying = __ballot_sync(ALL_LANES, stays);
  const int behind = stays ? __popc(staying & ((1u << lane) - 1)) : 0;
  int place = 0;
  if (brick >= 0 && !behind)
    place = atomicAdd(&step.to.counts[brick].value, stays ? __popc(staying) : 1);
  place = __shfl_sync(ALL_LANES, place, stays ? __ffs(staying) - 1 : lane) + behind;
  if (place >= capacity) *step.overflowed = 1;
  return brick < 0 || place >= capacity ? NO_SLOT : unsigned(brick) * capacity + place;
}

// Moves the particles if `moves` is set, and appends each to its new brick. `home` is the brick
// that they come from, or -1 if they have none yet. To coalesce the stores, adjacent lanes write
// adjacent Pairs, whichever particles those belong to.
template <class P>
__device__ void move_and_append(P* particles, int count, int home, bool moves, const Step& step) {
  const int lane = threadIdx.x % WARP;
  for (int first = threadIdx.x - lane; first < count; first += THREADS) {
    const bool has_one = first + lane < count;
    int brick = -1;
    if (has_one) {
      P own = particles[first + lane];
      if (moves) move_particle(Rows<P>{&own}, 0, step.model);
      particles[first + lane] = own;
      brick = step.bricks.brick_at(own.at + X);
    }
    const unsigned place = reserve(brick, has_one && brick == home, step);
    __syncwarp();
#pragma unroll
    for (int round = 0; round < P::PAIRS; ++round) {
      const int pair = round * WARP + lane;
      const unsigned to = __shfl_sync(ALL_LANES, place, pair / P::PAIRS);
      if (to != NO_SLOT)
        reinterpret_cast<Pair*>(static_cast<P*>(step.to.particles) + to)[pair % P::PAIRS] =
            reinterpret_cast<const Pair*>(particles + first)[pair];
    }
  }
}

// Performs the first step's move, and distributes the unsorted input particles into bricks.
template <class P> __global__ void deal(const P* start, int64_t n, Step step) {
  __shared__ P particles[THREADS];
  const int64_t first = int64_t(blockIdx.x) * THREADS;
  const int count = min(n - first, int64_t(THREADS));
  stage<Pair>(particles, start + first, count * sizeof(P));
  __pipeline_wait_prior(0);
  __syncthreads();
  move_and_append(particles, count, -1, true, step);
}

// Lists the particles of each cell in the brick, and collides them with one thread per cell. The
// index of a cell's kth particle is members[k * cells + cell].
template <class P>
__device__ void collide(P* particles, int count, int* sizes, uint16_t* members, Xoshiro generator,
                        const Step& step) {
  const int cells = step.bricks.cells(), cell = threadIdx.x, capacity = step.bricks.cell_capacity;
  for (int i = threadIdx.x; i < count; i += THREADS) {
    const P own = particles[i];
    const int its_cell = step.bricks.cell_at(own.at + X), rank = atomicAdd(&sizes[its_cell], 1);
    if (rank < capacity) members[rank * cells + its_cell] = i;
    else *step.overflowed = 1;
  }
  __syncthreads();
  if (cell / WARP * WARP < cells) {
    Collider<Rows<P>, INVERSION, Fastest> own{{particles}, step.model, 0, step.is_last, generator};
    // Atoms have no internal energy. With these constant zeros, the compiler removes its code.
    if (P::IS_ATOM) own.model.rotates = own.model.exchanges = 0;
    const int size = cell < cells ? min(sizes[cell], capacity) : 0;
    const auto member = [&](int k) { return members[k * cells + cell]; };
    int left = own.candidates(size);
    for (Collision c; own.find(c, left, size, member);) own.collide(c);
    own.add_tallies_to(step.tallies);
  }
  __syncthreads();
}

// Performs one step's collisions and the next step's move, with one block per brick.
template <class P> __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM) advance(Step step) {
  __shared__ uint4 pool[SHARED_BYTES / sizeof(uint4)];
  const Bricks& bricks = step.bricks;
  P* const staged = reinterpret_cast<P*>(pool);
  int* const sizes = reinterpret_cast<int*>(staged + bricks.shared_capacity);
  uint16_t* const members = reinterpret_cast<uint16_t*>(sizes + bricks.cells());

  const int brick = blockIdx.x;
  P* const stored = static_cast<P*>(step.from.particles) + int64_t(brick) * bricks.capacity;
  const int count = min(step.from.counts[brick].value, bricks.capacity);
  const bool fits = count <= bricks.shared_capacity;
  if (fits) stage<uint4>(staged, stored, count * sizeof(P));
  Xoshiro generator{};
  if (threadIdx.x < bricks.cells()) {
    sizes[threadIdx.x] = 0;
    const unsigned cell = blockIdx.x * bricks.cells() + threadIdx.x;
    generator.s = philox_at(step.number << 32 | cell, step.seed);
  }
  __pipeline_wait_prior(0);
  __syncthreads();
  if (!threadIdx.x) step.from.counts[brick].value = 0;  // the next step appends to this Store

  const auto work_on = [&](P* particles) {
    collide(particles, count, sizes, members, generator, step);
    move_and_append(particles, count, brick, !step.is_last, step);
  };
  // Two separate calls, so that one is compiled for shared memory and the other for global memory.
  if (fits) work_on(staged);
  else work_on(stored);
}

template <class P> void take_steps(const Real* start, int64_t n, int64_t steps, Step step) {
  const int* across = step.bricks.across;
  const int bricks = across[0] * across[1] * across[2];
  cudaMemsetAsync(step.from.counts, 0, bricks * sizeof(Count));
  cudaMemsetAsync(step.to.counts, 0, bricks * sizeof(Count));
  const auto first = deal<P>;
  const auto later = advance<P>;
  first<<<(n - 1) / THREADS + 1, THREADS>>>(reinterpret_cast<const P*>(start), n, step);
  for (; step.number < steps; ++step.number, step.tallies += TALLIES) {
    std::swap(step.from, step.to);
    step.is_last = step.number == steps - 1;
    later<<<bricks, THREADS>>>(step);
  }
}

// The particles end in `even` after an even number of steps, and otherwise in `odd`.
ENTRY run(const Real* start, Real* even, Count* even_counts, Real* odd, Count* odd_counts,
          double* tallies, int* overflowed, int64_t n, int64_t columns, int64_t steps, int64_t seed,
          const double* model, const Bricks* bricks) {
  const Step step{model_from(model), *bricks, {odd, odd_counts}, {even, even_counts}, overflowed,
                  seed, 0, false, tallies};
  cudaMemsetAsync(tallies, 0, steps * TALLIES * sizeof(double));
  cudaMemsetAsync(overflowed, 0, sizeof(int));
  if (columns == ROTATION) take_steps<Particle<ROTATION>>(start, n, steps, step);
  else take_steps<Particle<LEVEL + 1>>(start, n, steps, step);
  return cudaGetLastError();
}

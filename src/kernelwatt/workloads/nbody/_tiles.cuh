// The classic tiled kernel: one thread per body. The sources of gravity pass through shared memory
// in tiles of BLOCK_THREADS bodies.
#pragma once
#include "_leapfrog.cuh"

// Adds one tile's attraction on `body` to the acceleration `a`. A body must not attract itself, but
// only the tile that contains the body (HOLDS_SELF) has to test for that.
template <bool HOLDS_SELF>
__device__ void add_tile(Real (&a)[3], Source body, const Source* tile, int size, Real softening2) {
#pragma unroll 4
  for (int j = 0; j < size; ++j) {
    if (HOLDS_SELF && j == threadIdx.x) continue;
    const Source source = tile[j];
    const Real dx = source.x - body.x, dy = source.y - body.y, dz = source.z - body.z;
    const Real inverse = inverse_root(softening2 + dx * dx + dy * dy + dz * dz);
    const Real weight = source.mass * inverse * inverse * inverse;
    a[0] += weight * dx, a[1] += weight * dy, a[2] += weight * dz;
  }
}

// If `sources` is the state itself, this kernel sets the accelerations. Otherwise the sources are
// another MPI rank's bodies, and the kernel adds their attraction to the accelerations.
__global__ void pull_in_tiles(Real* state, int64_t n, const Real* sources, int64_t count,
                              Real softening2) {
  __shared__ Source tile[BLOCK_THREADS];
  const int64_t i = thread_index();
  const bool is_own = sources == state;
  const Source body = source_at(state, n, min(i, n - 1));
  Real a[3] = {};
  for (int64_t first = 0; first < count; first += BLOCK_THREADS) {
    const int size = min(count - first, int64_t(BLOCK_THREADS));
    if (threadIdx.x < size) tile[threadIdx.x] = source_at(sources, count, first + threadIdx.x);
    __syncthreads();
    if (is_own && first + threadIdx.x == i) add_tile<true>(a, body, tile, size, softening2);
    else add_tile<false>(a, body, tile, size, softening2);
    __syncthreads();
  }
  if (i >= n) return;
  for (int axis = 0; axis < 3; ++axis) {
    Real& total = state[(A + axis) * n + i];
    total = is_own ? a[axis] : total + a[axis];
  }
}

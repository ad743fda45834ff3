// cuRAND's device generator, XORWOW, with one state per thread, and the entry point that seeds
// them.
#pragma once
#include <curand_kernel.h>

#include "../../runtimes/cuda/interface.cuh"

static_assert(sizeof(curandState) == 48, "the backends allocate 48 bytes a thread");

__global__ void seed_states(curandState* states, int64_t seed) {
  curand_init(seed, thread_index(), 0, &states[thread_index()]);
}

ENTRY seed(int64_t blocks, int64_t threads, curandState* states, int64_t seed) {
  seed_states<<<blocks, threads>>>(states, seed);
  return cudaGetLastError();
}

// Returns a number in (0, 1].
__device__ inline Real uniform(curandState& state) {
  if constexpr (sizeof(Real) == 4) return curand_uniform(&state);
  else return curand_uniform_double(&state);
}

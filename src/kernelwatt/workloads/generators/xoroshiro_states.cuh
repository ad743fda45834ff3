// The xoroshiro128+ generator with one state per thread, and the entry point that seeds the states.
// The shift constants (55, 14 and 36, from the 2016 version) and the conversion from bits to a
// number are the same as Numba's.
#pragma once
#include "../../runtimes/cuda/interface.cuh"
#include "philox.cuh"

struct Xoroshiro {
  uint64_t s0, s1;

  __host__ __device__ uint64_t next() {
    const uint64_t bits = s0 + s1, mixed = s0 ^ s1;
    s0 = (s0 << 55 | s0 >> 9) ^ mixed ^ mixed << 14;
    s1 = mixed << 36 | mixed >> 28;
    return bits;
  }
};

static_assert(sizeof(Xoroshiro) == 16, "the backends allocate 16 bytes a thread");

// Seeds each state from Philox. Philox is a bijection, so no two threads get the same state.
__global__ void hash_states(Xoroshiro* states, int64_t seed) {
  const uint4 w = philox_at(thread_index(), seed);
  states[thread_index()] = {uint64_t(w.x) << 32 | w.y, uint64_t(w.z) << 32 | w.w};
}

ENTRY seed_xoroshiro(int64_t blocks, int64_t threads, Xoroshiro* states, int64_t seed) {
  hash_states<<<blocks, threads>>>(states, seed);
  return cudaGetLastError();
}

// Returns a number in [0, 1), computed in f64. Rounding it to f32 can give exactly 1.
__host__ __device__ inline Real uniform(Xoroshiro& state) {
  return Real((state.next() >> 11) * 0x1p-53);
}

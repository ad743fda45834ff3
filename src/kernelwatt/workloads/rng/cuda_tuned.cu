#include "../generators/philox.cuh"
#include "../../runtimes/cuda/interface.cuh"

using Packet = Uniforms<Real>;
constexpr int STEPS = 4;  // packets a thread, as in cuda_tuned.py

// A block fills one contiguous stretch, so the blocks in flight write close together.
__global__ void __launch_bounds__(BLOCK_THREADS) generate(Real* values, int64_t n, int64_t seed) {
  const int64_t first = int64_t(blockIdx.x) * BLOCK_THREADS * STEPS + threadIdx.x;
#pragma unroll
  for (int step = 0; step < STEPS; ++step) {
    const int64_t index = first + step * BLOCK_THREADS, at = index * Packet::size;
    const Packet packet(philox_at(index, seed));
    if (at + Packet::size <= n) {
      reinterpret_cast<Packet*>(values)[index] = packet;
    } else {
#pragma unroll
      for (int k = 0; k < Packet::size - 1; ++k)
        if (at + k < n) values[at + k] = packet.value[k];
    }
  }
}

ENTRY run(int64_t blocks, Real* values, int64_t n, int64_t seed) {
  generate<<<blocks, BLOCK_THREADS>>>(values, n, seed);
  return cudaGetLastError();
}

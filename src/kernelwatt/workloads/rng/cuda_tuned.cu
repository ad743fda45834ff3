// Philox is counter-based, so no generator state is read or written. Each call gives 16 bytes of
// numbers (a Packet), which go to memory in one vector store.
#include "../generators/philox.cuh"
#include "../../runtimes/cuda/interface.cuh"

using Packet = Uniforms<Real>;
constexpr int STEPS = 4;  // packets per thread, as in cuda_tuned.py

// Each block fills one contiguous range, so the blocks that run together write to nearby addresses.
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

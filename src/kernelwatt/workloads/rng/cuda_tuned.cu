// Philox is counter-based, so no generator state is read or written. Each call gives 16 bytes of
// numbers (a Packet), which go to memory in one vector store. BLOCK, UNROLL and STREAMING are
// tunables of cuda_tuned.py.
#include "../generators/philox.cuh"
#include "../../runtimes/cuda/interface.cuh"

using Packet = Uniforms<Real>;
constexpr unsigned TILE = BLOCK * UNROLL;  // the packets that a block writes at a time
static_assert((TILE & (TILE - 1)) == 0, "a tile must not cross a multiple of 2^32 packets");

__device__ inline void store(Packet* target, const Packet& packet) {
  if (STREAMING) __stcs(reinterpret_cast<uint4*>(target), reinterpret_cast<const uint4&>(packet));
  else *target = packet;
}

// All packets of a whole tile share the high word of their counter, and all lie within n. So the
// inner loop needs neither a 64-bit counter nor a bounds check.
__global__ void __launch_bounds__(BLOCK) generate(Real* values, int64_t n, int64_t seed) {
  const uint2 key = make_uint2(unsigned(seed), unsigned(seed >> 32));
  const int64_t whole_tiles_end = n / Packet::size / TILE * TILE;
  int64_t tile = int64_t(blockIdx.x) * TILE;
  for (; tile < whole_tiles_end; tile += int64_t(gridDim.x) * TILE) {
    Packet* const packets = reinterpret_cast<Packet*>(values) + tile + threadIdx.x;
#pragma unroll
    for (unsigned k = 0; k < TILE; k += BLOCK) {
      const uint4 counter = make_uint4(unsigned(tile) + threadIdx.x + k, unsigned(tile >> 32), 0, 0);
      store(packets + k, Packet(philox(counter, key)));
    }
  }
  if (tile != whole_tiles_end) return;  // one block gets the last tile, which is not whole
  for (int64_t index = tile + threadIdx.x; index * Packet::size < n; index += BLOCK) {
    const Packet packet(philox_at(index, seed));
#pragma unroll
    for (int k = 0; k < Packet::size; ++k)
      if (index * Packet::size + k < n) values[index * Packet::size + k] = packet.value[k];
  }
}

ENTRY run(int64_t blocks, Real* values, int64_t n, int64_t seed) {
  generate<<<blocks, BLOCK>>>(values, n, seed);
  return cudaGetLastError();
}

// A block-wide counting sort into shared memory. It is not stable, so one atomic add is enough to
// place a key. A stable pass would have to compare each key with the others in its warp.
#pragma once
#include <cub/block/block_scan.cuh>

// A block's keys in registers, striped: a thread's item i is key i * THREADS + threadIdx.x.
template <int THREADS, int ITEMS>
struct RegisterKeys {
  unsigned keys[ITEMS], count;

  __device__ RegisterKeys(const unsigned* source, unsigned count) : count(count) {
#pragma unroll
    for (int i = 0; i < ITEMS; ++i) keys[i] = has(i) ? source[i * THREADS + threadIdx.x] : 0;
  }
  __device__ bool has(int i) const { return int(threadIdx.x) < int(count) - i * THREADS; }
};

// The sort's shared memory, with 2^BITS bins. For the scan, each thread owns OWNED adjacent bins.
template <int THREADS, int ITEMS, int BITS>
struct Staging {
  static constexpr int BINS = 1 << BITS, OWNED = BINS > THREADS ? BINS / THREADS : 1;
  struct alignas(OWNED >= 4 ? 16 : 4) Owned {
    unsigned bins[OWNED];
  };
  using Scan = cub::BlockScan<unsigned, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;

  union {
    unsigned cursors[BINS];
    Owned owned[BINS / OWNED];
  };
  unsigned keys[THREADS * ITEMS];
  unsigned fullest;  // count << BITS | bin, or 0 if no bin is crowded
  typename Scan::TempStorage scan;

  __device__ static unsigned bin(unsigned key, int shift) { return key >> shift & (BINS - 1); }
  __device__ static bool is_owner() { return threadIdx.x < BINS / OWNED; }

  // Counts the keys in each bin, and sets each cursor to its bin's start. A bin with more than
  // `crowd` keys is crowded. Returns the start and the total size of this thread's own bins.
  __device__ uint2 count(const RegisterKeys<THREADS, ITEMS>& held, int shift, unsigned crowd) {
    if (is_owner()) owned[threadIdx.x] = {};
    if (threadIdx.x == 0) fullest = 0;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ITEMS; ++i)
      if (held.has(i)) atomicAdd(&cursors[bin(held.keys[i], shift)], 1);
    __syncthreads();

    Owned own = is_owner() ? owned[threadIdx.x] : Owned{};
    unsigned size = 0, most = 0, start;
#pragma unroll
    for (int i = 0; i < OWNED; ++i) {
      const unsigned count = own.bins[i];
      most = max(most, count << BITS | (threadIdx.x * OWNED + i));
      own.bins[i] = size;
      size += count;
    }
    if (most >> BITS > crowd) atomicMax(&fullest, most);
    Scan(scan).ExclusiveSum(size, start);
#pragma unroll
    for (int i = 0; i < OWNED; ++i) own.bins[i] += start;
    if (is_owner()) owned[threadIdx.x] = own;
    __syncthreads();
    return {start, size};
  }

  // Writes the keys to their bins, which leaves each cursor at its bin's end. The caller must
  // synchronise the block afterwards.
  __device__ void place(const RegisterKeys<THREADS, ITEMS>& held, int shift) {
    if (fullest) return place_crowded(held, shift, fullest % BINS);
#pragma unroll
    for (int i = 0; i < ITEMS; ++i)
      if (held.has(i)) keys[atomicAdd(&cursors[bin(held.keys[i], shift)], 1)] = held.keys[i];
  }

  // Like `place`, when one bin is crowded. Atomics on one address are serialised, so each warp
  // reserves all of its slots in that bin with a single atomic.
  __device__ void place_crowded(const RegisterKeys<THREADS, ITEMS>& held, int shift,
                                unsigned crowded) {
    const unsigned lane = threadIdx.x % 32;
    unsigned wanted = 0, next = 0;
#pragma unroll
    for (int i = 0; i < ITEMS; ++i)
      wanted += __popc(__ballot_sync(~0u, held.has(i) && bin(held.keys[i], shift) == crowded));
    if (lane == 0) next = atomicAdd(&cursors[crowded], wanted);
    next = __shfl_sync(~0u, next, 0);
#pragma unroll
    for (int i = 0; i < ITEMS; ++i) {
      const unsigned own = bin(held.keys[i], shift);
      const unsigned crowd = __ballot_sync(~0u, held.has(i) && own == crowded);
      unsigned at = next + __popc(crowd & ((1u << lane) - 1));
      if (held.has(i) && own != crowded) at = atomicAdd(&cursors[own], 1);
      if (held.has(i)) keys[at] = held.keys[i];
      next += __popc(crowd);
    }
  }
};

// The last stage of the tuned sort. A bucket is a range of at most BUCKET keys, which is few enough
// for one block to sort in shared memory.
#pragma once
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_store.cuh>

#include "_lists.cuh"
#include "_staging.cuh"

// A bin holds the keys of a bucket that share their highest BIN_BITS unsorted bits. Ranking them
// takes quadratic time, so a bucket in which a bin has more keys than this goes to sort_crowded.
constexpr unsigned MAX_BIN_KEYS = 64;

// Counting-sorts each bucket by its highest BIN_BITS unsorted bits, which leaves about one key per
// bin. Each key then finds its rank within its bin by comparing itself with the bin's other keys.
__global__ void __launch_bounds__(BUCKET_THREADS, BUCKET_BLOCKS)
    sort_buckets(Buffers buffers, List<Run> buckets, List<Run> crowded) {
  __shared__ Staging<BUCKET_THREADS, BUCKET_ITEMS, BIN_BITS> staging;
  const unsigned count = *buckets.size;
  for (unsigned b = blockIdx.x; b < count; b += gridDim.x) {
    const Run run = buckets.items[b];
    const int shift = max(run.bits - BIN_BITS, 0);
    const RegisterKeys<BUCKET_THREADS, BUCKET_ITEMS> held(buffers.get(run.in_spare) + run.start,
                                                          run.count);
    __syncthreads();
    staging.count(held, shift, MAX_BIN_KEYS);
    if (shift && staging.fullest) {
      if (threadIdx.x == 0) crowded.push(run);
      continue;
    }
    staging.place(held, shift);
    __syncthreads();
    unsigned* target = buffers.keys + run.start;
    for (unsigned at = threadIdx.x; at < run.count; at += BUCKET_THREADS) {
      const unsigned key = staging.keys[at], bin = staging.bin(key, shift);
      unsigned rank = at;
      if (shift) {
        const unsigned end = staging.cursors[bin];
        rank = bin ? staging.cursors[bin - 1] : 0;
#pragma unroll 1
        for (unsigned other = rank; other < end; ++other)
          rank += (uint64_t(staging.keys[other]) << 32 | other) < (uint64_t(key) << 32 | at);
      }
      target[rank] = key;
    }
  }
}

// The fallback for buckets whose keys cluster in a few bins: CUB's block-wide radix sort.
__global__ void __launch_bounds__(BLOCK_THREADS) sort_crowded(Buffers buffers, List<Run> crowded) {
  constexpr int ITEMS = BUCKET / BLOCK_THREADS;
  using Sort = cub::BlockRadixSort<unsigned, BLOCK_THREADS, ITEMS>;
  __shared__ Sort::TempStorage storage;
  for (unsigned b = blockIdx.x; b < *crowded.size; b += gridDim.x) {
    const Run run = crowded.items[b];
    const unsigned* source = buffers.get(run.in_spare) + run.start;
    unsigned keys[ITEMS];
    // The padding comes last and the sort is stable, so it stays after real keys that tie with it.
    cub::LoadDirectBlocked(threadIdx.x, source, keys, run.count, ~0u);
    __syncthreads();
    Sort(storage).SortBlockedToStriped(keys, 0, run.bits);
    cub::StoreDirectStriped<BLOCK_THREADS>(threadIdx.x, buffers.keys + run.start, keys, run.count);
  }
}

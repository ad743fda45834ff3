// One round of the tuned sort splits every segment (a range of keys too large for one block to
// sort) by its highest unsorted digit. It takes three kernels: count_digits builds a histogram,
// plan_parts turns the histogram into offsets and new work, and move_keys scatters the keys.
#pragma once
#include "_lists.cuh"
#include "_staging.cuh"

using TileKeys = RegisterKeys<TILE_THREADS, TILE_ITEMS>;
using TileStaging = Staging<TILE_THREADS, TILE_ITEMS, DIGIT_BITS>;

// Builds each segment's histogram. A block takes consecutive tiles, which mostly belong to one
// segment, so it seldom has to flush its shared-memory counts to global memory.
__global__ void __launch_bounds__(TILE_THREADS, TILE_BLOCKS)
    count_digits(Buffers buffers, Round round) {
  __shared__ unsigned counts[DIGITS];
  const uint64_t tiles = *round.tiles.size;
  const unsigned end = tiles * (blockIdx.x + 1) / gridDim.x;
  for (unsigned t = tiles * blockIdx.x / gridDim.x; t < end;) {
    Run tile = round.tiles.items[t];
    const unsigned index = tile.segment;
    unsigned any = 0, all = ~0u;
    if (threadIdx.x < DIGITS) counts[threadIdx.x] = 0;
    __syncthreads();
    while (t < end && tile.segment == index) {
      const TileKeys held(buffers.get(tile.in_spare) + tile.start, tile.count);
      const int shift = tile.shift();
      if (++t < end) tile = round.tiles.items[t];
#pragma unroll
      for (int i = 0; i < TILE_ITEMS; ++i) {
        if (!held.has(i)) continue;
        atomicAdd(&counts[TileStaging::bin(held.keys[i], shift)], 1);
        any |= held.keys[i], all &= held.keys[i];
      }
    }
    for (int step = 1; step < 32; step *= 2)
      any |= __shfl_xor_sync(~0u, any, step), all &= __shfl_xor_sync(~0u, all, step);
    __syncthreads();
    Segment& segment = round.segments.items[index];
    if (threadIdx.x % 32 == 0) atomicOr(&segment.any, any), atomicAnd(&segment.all, all);
    if (threadIdx.x < DIGITS) atomicAdd(&segment.cursors[threadIdx.x], counts[threadIdx.x]);
  }
}

// Returns the part of the segment that starts at this thread's digit. Digits with few keys are
// merged: a part is the widest aligned group of digits that fits in a bucket, or else one digit.
// The result is empty if this thread's digit is not the first of its group.
__device__ inline Run part_of(const Segment& segment, const unsigned* starts) {
  const unsigned digit = threadIdx.x;
  const int shift = segment.run.shift();
  // Near the last digit, merge fewer digits. So few bits then remain unsorted that the counting
  // sort in _buckets.cuh finishes the part without comparing keys.
  int merged = shift <= DIGIT_BITS ? BIN_BITS - DIGIT_BITS : DIGIT_BITS;
  const auto size = [&] {
    const unsigned first = digit >> merged << merged;
    return starts[first + (1 << merged)] - starts[first];
  };
  while (merged && size() > BUCKET) --merged;

  Run part = segment.run;
  part.start += starts[digit];
  part.count = digit % (1 << merged) ? 0 : size();
  part.bits = merged ? shift + merged : 32 - __clz(segment.differing_below(shift));
  part.in_spare ^= !segment.has_one_digit(shift);
  return part;
}

// Turns each segment's digit counts into cursors: the positions where each digit's next key goes.
// Small parts are appended to `buckets`, and large ones become the next round's segments.
__global__ void __launch_bounds__(DIGITS) plan_parts(Round round, Round next, List<Run> buckets) {
  using Scan = cub::BlockScan<unsigned, DIGITS, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage scan;
  __shared__ unsigned starts[DIGITS + 1], first_tiles[DIGITS];
  __shared__ Run parts[DIGITS];
  const unsigned digit = threadIdx.x, lane = digit % 32;
  for (unsigned s = blockIdx.x; s < *round.segments.size; s += gridDim.x) {
    Segment& segment = round.segments.items[s];
    unsigned start;
    __syncthreads();
    Scan(scan).ExclusiveSum(segment.cursors[digit], start);
    segment.cursors[digit] = segment.run.start + start;
    if (!segment.differing_below(segment.run.shift())) continue;  // `fill` will finish it

    starts[digit] = start;
    if (digit == 0) starts[DIGITS] = segment.run.count;
    __syncthreads();
    Run part = part_of(segment, starts);
    if (part.count > BUCKET) {
      part.segment = next.segments.reserve(1);
      first_tiles[digit] = next.tiles.reserve(tiles_in(part.count));
    } else if (part.count) {
      buckets.push(part);
    }
    parts[digit] = part;
    __syncwarp();
    for (unsigned d = digit - lane; d < digit - lane + 32; ++d)
      if (parts[d].count > BUCKET) add_segment(next, parts[d], first_tiles[d], lane, 32);
  }
}

// If a segment's keys differ only in this digit, the histogram determines the sorted keys. Each is
// rebuilt by a binary search of the cursors, and no key is read.
__device__ inline void fill(unsigned* keys, Run tile, const Segment& segment, unsigned* starts) {
  __syncthreads();
  if (threadIdx.x < DIGITS) starts[threadIdx.x] = segment.cursors[threadIdx.x];
  __syncthreads();
  const unsigned common = segment.all;
  for (unsigned i = threadIdx.x; i < tile.count; i += TILE_THREADS) {
    unsigned digit = 0;
#pragma unroll
    for (int step = DIGITS / 2; step; step /= 2)
      if (starts[digit + step] <= tile.start + i) digit += step;
    keys[tile.start + i] = common | digit << tile.shift();
  }
}

// Scatters each tile's keys into the other buffer, by digit. The tile is first grouped by digit in
// shared memory, so that the global stores are coalesced.
__global__ void __launch_bounds__(TILE_THREADS, TILE_BLOCKS)
    move_keys(Buffers buffers, Round round) {
  __shared__ TileStaging staging;
  __shared__ unsigned offsets[DIGITS];
  const unsigned tiles = *round.tiles.size;
  for (unsigned t = blockIdx.x; t < tiles; t += gridDim.x) {
    const Run tile = round.tiles.items[t];
    Segment& segment = round.segments.items[tile.segment];
    const int shift = tile.shift();
    if (!segment.differing_below(shift)) {
      fill(buffers.keys, tile, segment, offsets);
      continue;
    }
    if (segment.has_one_digit(shift)) continue;

    const TileKeys held(buffers.get(tile.in_spare) + tile.start, tile.count);
    const uint2 own = staging.count(held, shift, TILE / 8);
    const unsigned goal = own.y ? atomicAdd(&segment.cursors[threadIdx.x], own.y) : 0;
    staging.place(held, shift);
    if (own.y) offsets[threadIdx.x] = goal - own.x;
    __syncthreads();
    unsigned* target = buffers.get(!tile.in_spare);
#pragma unroll
    for (int i = 0; i < TILE_ITEMS; ++i) {
      if (!held.has(i)) continue;
      const unsigned at = i * TILE_THREADS + threadIdx.x, key = staging.keys[at];
      target[offsets[TileStaging::bin(key, shift)] + at] = key;
    }
  }
}

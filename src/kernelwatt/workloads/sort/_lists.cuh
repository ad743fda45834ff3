// The work lists through which the tuned sort's kernels pass work to each other, on the GPU and
// with no host synchronisation.
#pragma once
#include "../../runtimes/cuda/interface.cuh"

constexpr int DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, ROUNDS = 32 / DIGIT_BITS;
// Threads per block, keys per thread and blocks per SM. A tile is the part of a large range of keys
// that one block handles at a time. A bucket is a range small enough for one block to sort.
constexpr int TILE_THREADS = 512, TILE_ITEMS = 16, TILE_BLOCKS = 2;
constexpr int BUCKET_THREADS = 512, BUCKET_ITEMS = 8, BUCKET_BLOCKS = 4;
constexpr int TILE = TILE_THREADS * TILE_ITEMS, BUCKET = BUCKET_THREADS * BUCKET_ITEMS;
constexpr int BIN_BITS = 12;

// A contiguous range of keys that agree in all but their lowest `bits` bits. `in_spare` says which
// of the two buffers holds it, and `segment` is its index in its round's list of segments.
struct alignas(16) Run {
  unsigned start, count, segment;
  uint16_t bits, in_spare;

  // The bit position of the highest digit in which the keys may differ.
  __device__ int shift() const { return max(bits - DIGIT_BITS, 0); }
};

// A range of more than BUCKET keys, which must be split further. Each block takes a tile of it.
struct Segment {
  Run run;
  unsigned any, all;         // the OR and the AND of its keys: any ^ all are the bits that vary
  unsigned cursors[DIGITS];  // each digit's count, and then where its next key goes

  __device__ unsigned differing_below(int shift) const { return (any ^ all) & ((1u << shift) - 1); }
  __device__ bool has_one_digit(int shift) const { return (any ^ all) >> shift == 0; }
};

// A list in global memory, to which any thread can append.
template <typename T>
struct List {
  T* items;
  unsigned* size;

  __device__ unsigned reserve(unsigned count) const { return atomicAdd(size, count); }
  __device__ void push(T item) const { items[reserve(1)] = item; }
};

// The work of one round: the segments to split, and the tiles that they are cut into.
struct Round {
  List<Segment> segments;
  List<Run> tiles;
};

struct Buffers {
  unsigned *keys, *spare;

  __device__ unsigned* get(bool in_spare) const { return in_spare ? spare : keys; }
};

__host__ __device__ inline unsigned tiles_in(unsigned count) { return (count - 1) / TILE + 1; }

// Writes a new segment and its tiles into the list slots that were reserved for them. `workers`
// threads call it together, each with its own index `worker`.
__device__ inline void add_segment(Round round, Run run, unsigned first_tile, int worker,
                                   int workers) {
  Segment& segment = round.segments.items[run.segment];
  if (worker == 0) segment.run = run, segment.any = 0, segment.all = ~0u;
  for (int digit = worker; digit < DIGITS; digit += workers) segment.cursors[digit] = 0;
  for (unsigned t = worker; t < tiles_in(run.count); t += workers) {
    Run tile = run;
    tile.start += t * TILE;
    tile.count = min(run.count - t * TILE, TILE);
    round.tiles.items[first_tile + t] = tile;
  }
}

// A most-significant-digit (MSD) radix sort. Keys without values need no stable passes, and after
// two 8-bit digits uniform keys are in buckets that fit in shared memory. So each key is moved
// three times, where a least-significant-digit sort moves it four times. No block ever waits for
// another.
//
// _rounds.cuh splits large ranges by one digit, and _buckets.cuh sorts the small ones.
#include <algorithm>

#include "_buckets.cuh"
#include "_rounds.cuh"

constexpr int LISTS = 2 * (ROUNDS + 1) + 2;
// Launch several times as many blocks as can be resident, to balance the load at a kernel's end.
constexpr int WAVES = 4;

// Lays out all work lists in one scratch allocation. With null `memory`, it only computes `bytes`.
struct Workspace {
  unsigned* sizes;
  Round rounds[ROUNDS + 1];  // the last stays empty
  List<Run> buckets, crowded;
  size_t bytes = 0;

  Workspace(char* memory, size_t n) {
    const auto take = [&](auto*& items, size_t count) {
      items = reinterpret_cast<decltype(+items)>(uintptr_t(memory) + bytes);
      bytes += (count * sizeof(*items) + 255) / 256 * 256;
    };
    const size_t segments = n / BUCKET + 1;  // a round's segments do not overlap
    take(sizes, LISTS);
    unsigned* size = sizes;
    for (int r = 0; r <= ROUNDS; ++r) {
      if (r < 2) {
        take(rounds[r].segments.items, segments);
        take(rounds[r].tiles.items, n / TILE + segments);
      } else {
        rounds[r] = rounds[r - 2];
      }
      rounds[r].segments.size = size++, rounds[r].tiles.size = size++;
    }
    // An upper bound on the buckets: each of the 32 bits splits at most `segments` groups in two,
    // and one round cuts each group into up to 16 more.
    take(buckets.items, (32 + 16) * segments);
    take(crowded.items, (32 + 16) * segments);
    buckets.size = size++, crowded.size = size++;
  }
};

// Clears the lists, and adds the whole input as the first segment, or as a bucket if it is small.
__global__ void list_input(unsigned* sizes, Round round, List<Run> buckets, unsigned n) {
  const Run whole = {0, n, 0, 32, false};
  if (threadIdx.x < LISTS) sizes[threadIdx.x] = 0;
  __syncthreads();
  if (n > BUCKET) add_segment(round, whole, 0, threadIdx.x, blockDim.x);
  if (threadIdx.x) return;
  if (n > BUCKET) *round.segments.size = 1, *round.tiles.size = tiles_in(n);
  else buckets.push(whole);
}

ENTRY scratch_bytes(size_t* bytes, int64_t n) {
  *bytes = Workspace(nullptr, n).bytes;
  return cudaSuccess;
}

// The host does not know the lists' lengths, so each kernel has a fixed grid and loops over its
// list.
ENTRY run(char* scratch, unsigned* keys, unsigned* spare, int64_t n) {
  const int64_t multiprocessors = card_attribute(cudaDevAttrMultiProcessorCount);
  const Workspace work(scratch, n);
  const Buffers buffers = {keys, spare};
  const auto blocks = [&](int each) {
    return std::min(multiprocessors * each, 2 * n / BUCKET + 1);
  };
  list_input<<<1, 1024>>>(work.sizes, work.rounds[0], work.buckets, n);
  for (int r = 0; r < ROUNDS && n > BUCKET; ++r) {
    count_digits<<<blocks(TILE_BLOCKS), TILE_THREADS>>>(buffers, work.rounds[r]);
    plan_parts<<<blocks(8), DIGITS>>>(work.rounds[r], work.rounds[r + 1], work.buckets);
    move_keys<<<blocks(TILE_BLOCKS * WAVES), TILE_THREADS>>>(buffers, work.rounds[r]);
  }
  sort_buckets<<<blocks(BUCKET_BLOCKS * WAVES), BUCKET_THREADS>>>(buffers, work.buckets,
                                                                  work.crowded);
  sort_crowded<<<blocks(4), BLOCK_THREADS>>>(buffers, work.crowded);
  return cudaGetLastError();
}

#include "../generators/philox.cuh"
#include "../generators/xoshiro.cuh"
#include "_lane.cuh"

// A warp keeps crossing voxels while at least this many of its lanes have one to cross.
constexpr int MIN_CROSSING_LANES = 16;
// A photon counts as near the source until its path is this long, in voxels.
constexpr Real NEAR_PATH = 32;
// On average, an f32 sum is moved into the f64 map after this many deposits.
constexpr unsigned FLUSH_PERIOD = 256;

// Copies of the padded map, in the kernel's precision. Atomic adds to one address run one after
// another, so the blocks share the copies out. Photons near the source use all of them. The others
// use only as many as fit in the L2 cache. Both numbers are powers of two.
struct PartialMaps {
  Real* sums;
  int near_copies, far_copies;
};

// Moves an f32 sum into the map, before it grows so large that small deposits would vanish in it.
__device__ inline void flush(float* sum, double* total) {
  atomicAdd(total, double(atomicExch(sum, 0.f)));
}
__device__ inline void flush(double*, double*) {}

// Each warp alternates between two phases, so that most of its lanes run the same code: it handles
// the events of the lanes whose flights have ended, and then crosses voxels with the others. The
// warp shares its photons, and a lane takes the next one as soon as its own has ended.
__global__ void __launch_bounds__(BLOCK_THREADS, sizeof(Real) == 4 ? 4 : 2)
follow(double* map, PartialMaps partial, Totals* totals, int64_t n, Setup setup, PaddedBox box,
       const Medium* __restrict__ media, const int* emitters, int64_t first_stream, int64_t seed) {
  Xoshiro generator{philox_at(first_stream + thread_index(), seed)};
  const auto draw = [&] { return generator.uniform<Real>(); };
  const auto word = [&] { return generator.next(); };
  const int64_t warp = thread_index() / WARP, warps = thread_count() / WARP;
  int waiting = n / warps + (warp < n % warps);
  // The whole warp flushes together, at random: a fixed period could always miss some voxel.
  unsigned flush_draw = __shfl_sync(ALL_LANES, word(), 0), copy_start = 0;
  Totals own{};
  Lane lane{};

  const auto deposit = [&](Real until) {
    Real* const sum = &partial.sums[copy_start + lane.index];
    atomicAdd(sum, lane.absorb(until));
    if (flush_draw < ~0u / FLUSH_PERIOD) flush(sum, &map[box.unpadded(lane.index, setup)]);
  };

  while (true) {
    Real offset[3];
    lane.locate(offset);
    bool flies = !lane.is_crossing() && lane.event == SCATTER;
    if (flies) {
      scatter<Fastest>(lane.direction, lane.g, draw);
      lane.end_flight();
    }

    const bool has_other_event = !lane.is_crossing() && !flies && lane.event != IDLE;
    if (__ballot_sync(ALL_LANES, has_other_event)) {
      if (has_other_event && lane.event != LAUNCH) {
        const bool expires = lane.event == EXPIRE;
        if (expires) deposit(lane.end);
        lane.end_flight();
        flies = !expires && lane.meet_medium(offset, media, setup.reflects, draw);
        if (!flies) {
          own.count(weight_lost(1, lane.weight, lane.depth), lane.weight, expires);
          lane.event = LAUNCH;
        }
      }
      const unsigned empty = __ballot_sync(ALL_LANES, lane.event == LAUNCH);
      if (lane.event == LAUNCH) {
        const int place_in_queue = __popc(empty << (WARP - 1 - threadIdx.x % WARP));
        flies = place_in_queue <= waiting;
        if (flies) {
          lane.begin(launch<Fastest>(setup, emitters, draw, word), offset, box, media, setup.gate);
        } else {
          lane.event = IDLE, lane.end = 0;
        }
      }
      waiting -= __popc(empty);
      if (!__ballot_sync(ALL_LANES, lane.event != IDLE)) break;
    }

    if (flies) {
      lane.start_flight(offset, box, draw());
      const int copies = lane.path < NEAR_PATH ? partial.near_copies : partial.far_copies;
      copy_start = (blockIdx.x & (copies - 1)) * box.size;
    }

    do {
      flush_draw = flush_draw * 1664525 + 1013904223;
      if (lane.is_crossing()) {
        deposit(lane.exit);
        lane.cross(box);
      }
    } while (__popc(__ballot_sync(ALL_LANES, lane.is_crossing())) >= MIN_CROSSING_LANES);
  }
  own.add_to(totals);
}

__global__ void add_partial_maps(double* map, PartialMaps partial, Setup setup, PaddedBox box) {
  if (thread_index() >= setup.voxels()) return;
  const Real* const sums = &partial.sums[box.padded(thread_index(), setup)];
  double total = map[thread_index()];
  for (int copy = 0; copy < partial.near_copies; ++copy) total += sums[copy * box.size];
  map[thread_index()] = total;
}

ENTRY run(int64_t blocks, int64_t threads, double* map, Totals* totals, int64_t n,
          const Setup* setup, const uint8_t* labels, const Medium* media, const int* emitters,
          Voxel* voxels, Real* sums, int64_t near_copies, int64_t far_copies, int64_t first_stream,
          int64_t seed) {
  const PaddedBox box(voxels, setup->shape);
  const PartialMaps partial{sums, int(near_copies), int(far_copies)};
  cudaMemsetAsync(sums, 0, near_copies * box.size * sizeof(Real));
  cudaMemsetAsync(map, 0, setup->voxels() * sizeof(double));
  cudaMemsetAsync(totals, 0, sizeof(Totals));
  fill(box, *setup, labels);
  follow<<<blocks, threads>>>(map, partial, totals, n, *setup, box, media, emitters, first_stream,
                              seed);
  const int map_blocks = (setup->voxels() - 1) / BLOCK_THREADS + 1;
  add_partial_maps<<<map_blocks, BLOCK_THREADS>>>(map, partial, *setup, box);
  return cudaGetLastError();
}

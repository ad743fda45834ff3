#include "../generators/philox.cuh"
#include "../generators/xoshiro.cuh"
#include "_photon.cuh"

#ifndef MODE
#define MODE 1
#endif
#ifndef MIN_CROSSING
#define MIN_CROSSING 12
#endif
#ifndef BRICKS
#define BRICKS 1
#endif
#ifndef BLOCKS_PER_SM
#define BLOCKS_PER_SM 4
#endif

constexpr int MAX_BRICKS = 1 << 15, MIXED = 0;

struct Bricks {
  int shift, shape[3];
  __device__ int index(const int (&voxel)[3]) const {
    return ((voxel[0] >> shift) * shape[1] + (voxel[1] >> shift)) * shape[2] + (voxel[2] >> shift);
  }
  __host__ __device__ int count() const { return shape[0] * shape[1] * shape[2]; }
};

__global__ void summarise(uint8_t* coarse, Bricks bricks, Setup setup, const uint8_t* labels, int pass) {
  for (int64_t i = thread_index(); i < setup.voxels(); i += thread_count()) {
    const int index = i, row = index / setup.shape[2];
    const int voxel[3] = {row / setup.shape[1], row % setup.shape[1], index % setup.shape[2]};
    uint8_t& label = coarse[bricks.index(voxel)];
    if (pass == 0) label = labels[index];
    else if (label != labels[index]) label = MIXED;
  }
}

enum Event { SCATTER, EXPIRE, FACE, LAUNCH, IDLE };

__global__ void __launch_bounds__(BLOCK_THREADS, BLOCKS_PER_SM)
follow(Real* tallies, int copies, double* map, Totals* totals, int64_t n, Setup setup,
       const uint8_t* __restrict__ labels, const Medium* __restrict__ media, const int* emitters,
       Bricks bricks, const uint8_t* __restrict__ coarse, int64_t first_stream, int64_t seed) {
#if BRICKS == 1
  __shared__ uint8_t near[MAX_BRICKS];
  for (int i = threadIdx.x; i < bricks.count(); i += BLOCK_THREADS) near[i] = coarse[i];
  __syncthreads();
#endif
  Xoshiro generator{philox_at(first_stream + thread_index(), seed)};
  const auto draw = [&] { return generator.uniform<Real>(); };
  const int64_t warp = thread_index() / WARP, warps = thread_count() / WARP;
  int waiting = n / warps + (warp < n % warps);
  unsigned coin = __shfl_sync(ALL_LANES, generator.next(), 0);
  Real* const tally = tallies + size_t(warp % copies) * setup.voxels();
  double* const tally64 = reinterpret_cast<double*>(tallies) + size_t(warp % copies) * setup.voxels();

  Totals own{};
  Photon photon{};
  auto& voxel = photon.voxel;
  auto& offset = photon.offset;
  auto& direction = photon.direction;
  Real face[3] = {}, spacing[3] = {}, entry = 0, end = 0, clock = 0, depth = 0, weight = 0;
  int stride[3] = {}, index = 0, label = 0, next_label = 0;
  bool crossed[3] = {};
  Medium medium{};
  Event event = LAUNCH;

  const auto label_here = [&]() -> int {
#if BRICKS == 1
    const int shared = near[bricks.index(voxel)];
    return shared == MIXED ? labels[index] : shared;
#elif BRICKS == 2
    const int shared = coarse[bricks.index(voxel)];
    return shared == MIXED ? labels[index] : shared;
#elif BRICKS == 3
    return 1;
#else
    return labels[index];
#endif
  };
  const auto deposit = [&](Real exit) {
    const Real x = medium.absorption * (exit - entry);
    entry = exit;
    depth += x;
    const Real left = Fastest::exponential(-depth);
    const Real lost = x < Real(1. / 32) ? weight * x * (1 + x * (Real(-.5) + x * Real(1. / 6))) : weight - left;
    weight = left;
#if MODE == 0
    if (lost == 12345) atomicAdd(&tally[index], lost);
#elif MODE == 1
    if (coin < 1u << 24) atomicAdd(&map[index], double(lost) + atomicExch(&tally[index], 0));
    else atomicAdd(&tally[index], lost);
#elif MODE == 2
    atomicAdd(&tally64[index], double(lost));
#elif MODE == 3
    atomicAdd(&tally[index], lost);
#endif
  };

  while (true) {
    const bool is_due = event != IDLE && fmin(fmin(face[0], face[1]), face[2]) >= end;
    if (is_due) {
      for (int a = 0; a < 3; ++a) {
        const Real ahead = fmin((face[a] - end) * fmax(fabs(direction[a]), Real(1e-20)), Real(1));
        offset[a] = direction[a] < 0 ? ahead : 1 - ahead;
      }
      clock += medium.index * end;
      if (event == SCATTER) {
        scatter<Fastest>(direction, medium.g, draw);
      } else if (event != LAUNCH) {
        if (event == EXPIRE) deposit(end);
        const Medium next = media[next_label];
        if (event == FACE && setup.reflects && next.index != medium.index &&
            meet_face<Fastest>(direction, crossed, Fastest::divide(medium.index, next.index), draw())) {
          for (int a = 0; a < 3; ++a)
            if (crossed[a]) voxel[a] -= stride[a], offset[a] = stride[a] > 0;
          index = setup.flat_index(voxel);
        } else if (event == FACE && next_label != OUTSIDE) {
          label = next_label, medium = next;
        } else {
          own.count(depth, event == EXPIRE);
          event = LAUNCH;
        }
      }
      entry -= end;
    }
    if (const unsigned ended = __ballot_sync(ALL_LANES, event == LAUNCH)) {
      if (event == LAUNCH) {
        if (__popc(ended << (WARP - 1 - threadIdx.x % WARP)) <= waiting) {
          photon = launch<Fastest>(setup, emitters, draw, [&] { return generator.next(); });
          index = setup.flat_index(voxel);
          label = label_here(), medium = media[label];
          entry = clock = depth = 0, weight = 1;
        } else {
          event = IDLE, end = -1;
        }
      }
      waiting -= __popc(ended);
      if (waiting <= 0 && !__ballot_sync(ALL_LANES, event != IDLE)) break;
    }
    if (is_due && event != IDLE) {
      for (int a = 0; a < 3; ++a) {
        spacing[a] = Fastest::divide(1, fmax(fabs(direction[a]), Real(1e-20)));
        face[a] = (direction[a] < 0 ? offset[a] : 1 - offset[a]) * spacing[a];
        stride[a] = direction[a] < 0 ? -1 : 1;
      }
      const Real flight = Fastest::divide(fabs(Fastest::ln(draw())), medium.scattering);
      const Real to_gate = Fastest::divide(setup.gate - clock, medium.index);
      event = flight < to_gate ? SCATTER : EXPIRE;
      end = fmin(flight, fmax(to_gate, Real(0)));
    }

    Real exit = fmin(fmin(face[0], face[1]), face[2]);
    do {
      coin = coin * 1664525 + 1013904223;
      if (exit < end) {
        deposit(exit);
        crossed[0] = face[0] == exit;
        crossed[1] = !crossed[0] & (face[1] == exit);
        crossed[2] = !(crossed[0] | crossed[1]);
        for (int a = 0; a < 3; ++a)
          if (crossed[a]) face[a] += spacing[a], voxel[a] += stride[a];
        index = setup.flat_index(voxel);
        next_label = setup.contains(voxel) ? label_here() : OUTSIDE;
        if (next_label != label) event = FACE, end = exit;
        exit = fmin(fmin(face[0], face[1]), face[2]);
      }
    } while (__popc(__ballot_sync(ALL_LANES, exit < end)) >= MIN_CROSSING);
  }
  own.add_to(totals);
}

__global__ void gather(double* map, const Real* tallies, int copies, int voxels) {
  for (int64_t i = thread_index(); i < voxels; i += thread_count()) {
    double sum = map[i];
#if MODE == 2
    for (int copy = 0; copy < copies; ++copy) sum += ((const double*)tallies)[size_t(copy) * voxels + i];
#else
    for (int copy = 0; copy < copies; ++copy) sum += tallies[size_t(copy) * voxels + i];
#endif
    map[i] = sum;
  }
}

ENTRY run(int64_t blocks, int64_t threads, Real* tallies, int64_t copies, double* map, Totals* totals,
          int64_t n, const Setup* setup, const uint8_t* labels, const Medium* media,
          const int* emitters, uint8_t* coarse, int64_t first_stream, int64_t seed) {
  const int voxels = setup->voxels(), passes = (voxels + BLOCK_THREADS - 1) / BLOCK_THREADS;
  Bricks bricks{};
  do {
    ++bricks.shift;
    for (int a = 0; a < 3; ++a) bricks.shape[a] = ((setup->shape[a] - 1) >> bricks.shift) + 1;
  } while (bricks.count() > MAX_BRICKS);
  cudaMemsetAsync(tallies, 0, copies * voxels * (MODE == 2 ? 8 : sizeof(Real)));
  cudaMemsetAsync(map, 0, voxels * sizeof(double));
  cudaMemsetAsync(totals, 0, sizeof(Totals));
  summarise<<<passes, BLOCK_THREADS>>>(coarse, bricks, *setup, labels, 0);
  summarise<<<passes, BLOCK_THREADS>>>(coarse, bricks, *setup, labels, 1);
  follow<<<blocks, threads>>>(tallies, copies, map, totals, n, *setup, labels, media, emitters, bricks, coarse, first_stream, seed);
  gather<<<passes, BLOCK_THREADS>>>(map, tallies, copies, voxels);
  return cudaGetLastError();
}

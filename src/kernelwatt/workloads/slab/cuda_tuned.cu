#include <cmath>

#include "../generators/philox.cuh"
#include "../generators/xoshiro.cuh"
#include "../../runtimes/cuda/interface.cuh"
#include "../common/warp.cuh"

using Count = unsigned long long;

struct Totals {
  Count transmitted, draws;
  double depth;
};

// Particles that a warp takes at a time. The limit keeps a lane's f32 count exact, and its f32 sum
// of distances accurate.
constexpr int64_t BATCH = WARP << 14;

__device__ inline float log2_of(float u) {
  float result;  // u is never subnormal, so skip __log2f's handling of subnormals
  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(u));
  return result;
}
__device__ inline double log2_of(double u) { return log2(u); }

// Each warp takes its particles through one layer after another. Before each layer it splits the
// survivors evenly among its lanes, so that no lane idles.
//
// Distances are left as log2(u), which saves scaling each draw. A particle is absorbed if log2(u)
// is above `limit`, and `to_depth` converts the final sum to a length.
__global__ void follow(Totals* totals, int64_t share, int64_t extra, int layers, Real limit,
                       double to_depth, int64_t seed, int64_t first_generator) {
  Xoshiro generator{philox_at(first_generator + thread_index(), seed)};
  const unsigned lane = threadIdx.x % WARP;
  Count transmitted = 0, draws = 0;
  double depth = 0;
  for (int64_t waiting = share + (thread_index() / WARP < extra); waiting > 0; waiting -= BATCH) {
    unsigned alive = waiting < BATCH ? waiting : BATCH;
    for (int layer = 0; layer < layers && alive; ++layer) {
      const unsigned mine = (alive + WARP - 1 - lane) / WARP;
      float absorbed = 0;  // a float, as the generator keeps the integer ALUs busy
      Real sum = 0;
#pragma unroll 16
      for (unsigned i = 0; i < mine; ++i) {
        const Real log2_u = log2_of(generator.uniform<Real>());
        if (log2_u > limit) absorbed += 1, sum += log2_u;
      }
      draws += alive;
      alive -= warp_sum(unsigned(absorbed));
      depth += sum;
    }
    transmitted += alive;
  }
  depth = warp_sum(depth);
  if (lane == 0 && draws) {
    atomicAdd(&totals->transmitted, transmitted);
    atomicAdd(&totals->draws, draws);
    atomicAdd(&totals->depth, depth * to_depth);
  }
}

ENTRY run(int64_t blocks, int64_t threads, Totals* totals, int64_t n, int64_t layers,
          double opacity, double thickness, int64_t seed, int64_t first_generator) {
  const int64_t warps = blocks * threads / WARP;
  cudaMemsetAsync(totals, 0, sizeof(Totals));
  follow<<<blocks, threads>>>(totals, n / warps, n % warps, layers, -opacity * thickness / M_LN2,
                              -M_LN2 / opacity, seed, first_generator);
  return cudaGetLastError();
}

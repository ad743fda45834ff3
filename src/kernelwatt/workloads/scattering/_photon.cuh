// What the two CUDA C backends share. In a slab, a photon is its depth and one cosine.
#pragma once
#include "../common/math.cuh"
#include "../common/warp.cuh"

using Count = unsigned long long;

struct Medium {  // as in problem.py
  Real tau, absorption, peak, gap, sign;
};

struct Counts {
  Count reflected, transmitted, absorbed;
};

// The new cosine with the normal. k is 1 − cos of the Henyey-Greenstein angle, as in _turn.py.
template <class Math>
__device__ Real scatter(const Medium& medium, Real mu, Real u, Real azimuth) {
  const Real ratio = Math::over(medium.gap, medium.gap + 2 * medium.peak * u);
  const Real k = 2 * ratio * ratio * (1 - u) * (1 + medium.peak * u);
  const Real sines = Math::root(fabs((1 - mu * mu) * k * (2 - k)));
  return medium.sign * (mu - mu * k + sines * Math::cosine(azimuth));
}

// Every lane of a warp must call it.
__device__ inline void add(Counts* totals, Counts own) {
  own = {warp_sum(own.reflected), warp_sum(own.transmitted), warp_sum(own.absorbed)};
  if (threadIdx.x % WARP) return;
  atomicAdd(&totals->reflected, own.reflected);
  atomicAdd(&totals->transmitted, own.transmitted);
  atomicAdd(&totals->absorbed, own.absorbed);
}

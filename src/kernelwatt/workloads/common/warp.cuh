// Warp-level constants and a warp-wide sum.
#pragma once

constexpr unsigned WARP = 32, ALL_LANES = ~0u;

// Returns the sum of `value` over the warp, in every lane. All 32 lanes must call it.
template <class T> __device__ T warp_sum(T value) {
  for (unsigned step = WARP / 2; step; step /= 2) value += __shfl_xor_sync(ALL_LANES, value, step);
  return value;
}

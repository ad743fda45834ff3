// What the lanes of a warp do together.
#pragma once

constexpr unsigned WARP = 32, ALL_LANES = ~0u;

template <class T> __device__ T warp_sum(T value) {
  for (unsigned step = WARP / 2; step; step /= 2) value += __shfl_xor_sync(ALL_LANES, value, step);
  return value;
}

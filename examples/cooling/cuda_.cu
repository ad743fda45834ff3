#include "kernelwatt.cuh"

// ITEMS is the tunable `items` of cuda_.py: the number of cups that each thread cools.
__global__ void cool(const Real* start, Real* end, int64_t n, int steps, Real keep, Real gain) {
  const int64_t first = int64_t(blockIdx.x) * blockDim.x * ITEMS + threadIdx.x;
  const int stride = blockDim.x, left = n - first < ITEMS * stride ? n - first : ITEMS * stride;
  start += first, end += first;
  Real t[ITEMS];
  for (int k = 0; k < ITEMS; ++k) t[k] = k * stride < left ? start[k * stride] : 0;
  for (int step = 0; step < steps; ++step)
    for (int k = 0; k < ITEMS; ++k) t[k] = keep * t[k] + gain;
  for (int k = 0; k < ITEMS; ++k)
    if (k * stride < left) end[k * stride] = t[k];
}

// An array arrives as a pointer, Python's int as int64_t, and its float as double.
ENTRY run(int64_t blocks, int64_t threads, const Real* start, Real* end, int64_t n, int64_t steps,
          double keep, double gain) {
  cool<<<blocks, threads>>>(start, end, n, steps, keep, gain);
  return cudaGetLastError();
}

#include "kernelwatt.cuh"

__global__ void cool(const Real* start, Real* end, int64_t n, int steps, Real keep, Real gain) {
  for (int64_t i = thread_index(); i < n; i += thread_count()) {
    Real t = start[i];
    for (int step = 0; step < steps; ++step) t = keep * t + gain;
    end[i] = t;
  }
}

// An array arrives as a pointer, Python's int as int64_t, and its float as double.
ENTRY run(int64_t blocks, int64_t threads, const Real* start, Real* end, int64_t n, int64_t steps,
          double keep, double gain) {
  cool<<<blocks, threads>>>(start, end, n, steps, keep, gain);
  return cudaGetLastError();
}

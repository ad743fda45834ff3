// The kick-drift-kick leapfrog integrator, with every launch queued on one stream. A state has one
// column per body, and the rows that _layout.py defines.
#pragma once
#include "../../runtimes/cuda/interface.cuh"

constexpr int64_t X = 0, V = 4, A = 7, START_ROWS = 7;

// A body as a source of gravity: its position and its mass.
struct alignas(16) Source {
  Real x, y, z, mass;
};

__device__ inline Source source_at(const Real* state, int64_t n, int64_t i) {
  return {state[i], state[n + i], state[2 * n + i], state[3 * n + i]};
}

// The reciprocal square root, as nvcc compiles rsqrtf with -ftz=true, which flushes subnormal
// inputs to zero. That loses nothing: a subnormal squared distance would overflow later anyway.
__device__ inline float inverse_root(float square) {
  float result;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(square));
  return result;
}
__device__ inline double inverse_root(double square) { return rsqrt(square); }

inline int64_t blocks_for(int64_t threads) { return (threads + BLOCK_THREADS - 1) / BLOCK_THREADS; }

__global__ void kick_and_drift(Real* state, int64_t n, Real kick, Real drift) {
  const int64_t k = thread_index();
  if (k >= 3 * n) return;
  state[V * n + k] += kick * state[A * n + k];
  state[X * n + k] += drift * state[V * n + k];
}

// Copies `start` to `state`, and integrates it. `accelerate` must queue the kernels that write the
// state's accelerations.
template <class Accelerate>
cudaError_t leapfrog(const Real* start, Real* state, int64_t n, int64_t steps, Real dt,
                     Accelerate accelerate) {
  cudaMemcpyAsync(state, start, START_ROWS * n * sizeof(Real), cudaMemcpyDeviceToDevice);
  accelerate();
  for (int64_t step = 0; step < steps; ++step) {
    kick_and_drift<<<blocks_for(3 * n), BLOCK_THREADS>>>(state, n, dt / 2, dt);
    accelerate();
    kick_and_drift<<<blocks_for(3 * n), BLOCK_THREADS>>>(state, n, dt / 2, 0);
  }
  return cudaGetLastError();
}

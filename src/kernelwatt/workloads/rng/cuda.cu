#include "../../generators/xorwow_states.cuh"

__global__ void generate(curandState* states, Real* values, int64_t n) {
  curandState state = states[thread_index()];
  for (int64_t i = thread_index(); i < n; i += thread_count()) values[i] = uniform(state);
  states[thread_index()] = state;
}

ENTRY run(int64_t blocks, int64_t threads, curandState* states, Real* values, int64_t n) {
  generate<<<blocks, threads>>>(states, values, n);
  return cudaGetLastError();
}

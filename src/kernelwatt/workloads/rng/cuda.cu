#include "../generators/xoroshiro_states.cuh"
#include "../generators/xorwow_states.cuh"

// Each thread keeps its generator state in registers for a grid-stride loop, and then saves it.
template <class State> __global__ void generate(State* states, Real* values, int64_t n) {
  State state = states[thread_index()];
  for (int64_t i = thread_index(); i < n; i += thread_count()) values[i] = uniform(state);
  states[thread_index()] = state;
}

ENTRY run(int64_t blocks, int64_t threads, int64_t is_xoroshiro, void* states, Real* values,
          int64_t n) {
  if (is_xoroshiro) generate<<<blocks, threads>>>((Xoroshiro*)states, values, n);
  else generate<<<blocks, threads>>>((curandState*)states, values, n);
  return cudaGetLastError();
}

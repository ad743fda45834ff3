#include <cub/block/block_reduce.cuh>

#include "../generators/xoroshiro_states.cuh"
#include "../generators/xorwow_states.cuh"

using Count = unsigned long long;

// Sums `value` over the block, and adds the sum to `total` with one atomic.
template <class T> __device__ void add_block(T* total, T value) {
  using Reduce = cub::BlockReduce<T, BLOCK_THREADS>;
  __shared__ typename Reduce::TempStorage scratch;
  value = Reduce(scratch).Sum(value);
  if (threadIdx.x == 0) atomicAdd(total, value);
}

// entering[k] counts the particles that reach layer k, so entering[layers] counts the transmitted.
__global__ void start(Count* entering, double* depth, int64_t n, int64_t layers) {
  entering[0] = n;
  *depth = 0;
  for (int64_t layer = 1; layer <= layers; ++layer) entering[layer] = 0;
}

// Sends entering[0] particles through one layer, and adds the survivors to entering[1].
template <class State>
__global__ void cross_layer(State* states, Count* entering, double* depth, Real opacity,
                            Real thickness) {
  State state = states[thread_index()];
  const int64_t particles = entering[0];
  Count survivors = 0;
  Real total = 0;
  for (int64_t i = thread_index(); i < particles; i += thread_count()) {
    const Real distance = -log(uniform(state)) / opacity;
    if (distance < thickness) total += distance;
    else ++survivors;
  }
  states[thread_index()] = state;
  add_block(&entering[1], survivors);
  add_block(depth, double(total));
}

ENTRY run(int64_t blocks, int64_t threads, int64_t is_xoroshiro, void* states, Count* entering,
          double* depth, int64_t n, int64_t layers, double opacity, double thickness) {
  start<<<1, 1>>>(entering, depth, n, layers);
  const auto cross_layers = [&](auto* typed) {
    for (int64_t layer = 0; layer < layers; ++layer)
      cross_layer<<<blocks, threads>>>(typed, entering + layer, depth, opacity, thickness);
  };
  if (is_xoroshiro) cross_layers((Xoroshiro*)states);
  else cross_layers((curandState*)states);
  return cudaGetLastError();
}

// The C interface between a backend's .cu file and its Python side (library.py).
//
// An entry point takes only pointers, int64_t and double, queues its work on the default stream
// and returns a cudaError_t. A file is built once for each precision, with Real set to match.
#pragma once
#include <cstdint>

using Real = REAL;
constexpr int BLOCK_THREADS = 256;  // must equal BLOCK_THREADS in api/runtime.py

#define ENTRY extern "C" cudaError_t

extern "C" const char* error_text(cudaError_t error) { return cudaGetErrorString(error); }

// This thread's index in a one-dimensional grid, and the number of threads in the grid.
__device__ inline int64_t thread_index() { return int64_t(blockIdx.x) * blockDim.x + threadIdx.x; }
__device__ inline int64_t thread_count() { return int64_t(gridDim.x) * blockDim.x; }

// Return an attribute of the GPU. A job sees only its own GPU, so that is device 0.
inline int card_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  cudaDeviceGetAttribute(&value, attribute, 0);
  return value;
}

// Thrust cannot be given scratch memory, but it can be given an allocator. With a pool as that
// allocator, only the first run pays for cudaMalloc.
#pragma once
#include <thrust/mr/disjoint_pool.h>
#include <thrust/mr/new.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system/cuda/memory_resource.h>
#include <thrust/system/system_error.h>

#include "../../runtimes/cuda/interface.cuh"

using Pool = thrust::mr::disjoint_unsynchronized_pool_resource<thrust::cuda::memory_resource,
                                                               thrust::mr::new_delete_resource>;
// The pool is never destroyed, because CUDA may have shut down before static destructors run.
static Pool* const pool = new Pool;

// Calls `work` with an execution policy that uses the pool. Exceptions become CUDA error codes,
// because none may propagate into Python.
template <class Work>
cudaError_t with_policy(Work work) {
  try {
    work(thrust::cuda::par_nosync(pool));
    return cudaGetLastError();
  } catch (const std::bad_alloc&) {
    return cudaErrorMemoryAllocation;
  } catch (const thrust::system_error& error) {
    return cudaError_t(error.code().value());
  }
}

ENTRY empty_pool() {
  return with_policy([](auto) { pool->release(); });
}

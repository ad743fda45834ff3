#include <cublas_v2.h>

#include <cstdio>
#include <type_traits>

#include "kernelwatt.cuh"

// This file is built once for each precision. Real is __half, __nv_bfloat16, float or double.
constexpr bool IS_DOUBLE = std::is_same_v<Real, double>;
constexpr cudaDataType TYPE = IS_DOUBLE                      ? CUDA_R_64F
                              : std::is_same_v<Real, float>  ? CUDA_R_32F
                              : std::is_same_v<Real, __half> ? CUDA_R_16F
                                                             : CUDA_R_16BF;
// The type of the sums. In f32, CUBLAS_COMPUTE_32F_FAST_TF32 would be faster and fail the check.
constexpr cublasComputeType_t SUMS = IS_DOUBLE ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
using Scalar = std::conditional_t<IS_DOUBLE, double, float>;

// A handle is slow to create, so the process keeps one, as PyTorch and CuPy do. A new handle uses
// the default stream, which is the one that kernelwatt times.
static cublasHandle_t handle;

// An ENTRY returns a cudaError_t, so print cuBLAS's own message for the cell's log.
static cudaError_t checked(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return cudaSuccess;
  fprintf(stderr, "cuBLAS: %s\n", cublasGetStatusString(status));
  return cudaErrorUnknown;
}

ENTRY create_handle() { return handle ? cudaSuccess : checked(cublasCreate(&handle)); }

// cuBLAS stores matrices by columns, so it sees ours transposed. C = A B is then C' = B' A'.
ENTRY multiply(const Real* a, const Real* b, Real* c, int64_t n) {
  const Scalar one = 1, zero = 0;
  return checked(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, TYPE, n, a, TYPE,
                              n, &zero, c, TYPE, n, SUMS, CUBLAS_GEMM_DEFAULT));
}

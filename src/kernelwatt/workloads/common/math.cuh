// Two interchangeable sets of math functions, which kernels take as a template argument.
#pragma once
#include <cmath>
#include <type_traits>

#include "../../runtimes/cuda/interface.cuh"

// The CUDA math library's functions, at full accuracy.
struct Exact {
  __device__ static Real divide(Real a, Real b) { return a / b; }
  __device__ static Real square_root(Real x) { return sqrt(x); }
  __device__ static Real ln(Real x) { return log(x); }
  __device__ static Real exponential(Real x) { return exp(x); }
  __device__ static Real cosine(Real x) { return cos(x); }
  __device__ static Real sine(Real x) { return sin(x); }
  __device__ static Real power(Real x, Real y) { return pow(x, y); }
};

// The special function unit's f32 approximations. They are written in PTX with .ftz, because
// intrinsics such as __logf add instructions for subnormal numbers, which no caller needs.
struct Approximate {
  __device__ static float divide(float a, float b) {
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(b) : "f"(b));
    return a * b;
  }
  __device__ static float square_root(float x) {
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x));
    return x;
  }
  __device__ static float binary_log(float x) {
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x));
    return x;
  }
  __device__ static float ln(float x) { return binary_log(x) * float(M_LN2); }
  __device__ static float exponential(float x) {
    x *= float(M_LOG2E);
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x));
    return x;
  }
  __device__ static float cosine(float x) {
    asm("cos.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x));
    return x;
  }
  __device__ static float sine(float x) {
    asm("sin.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x));
    return x;
  }
  // Returns NaN for 0 to the power of 0.
  __device__ static float power(float x, float y) {
    x = binary_log(x) * y;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x));
    return x;
  }
};

// The fastest set for the precision: `Approximate` in f32, and `Exact` in f64.
using Fastest = std::conditional_t<sizeof(Real) == 4, Approximate, Exact>;

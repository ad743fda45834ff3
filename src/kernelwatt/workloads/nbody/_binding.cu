// Each body's binding energy (minus its potential energy) with the bodies before it. Only the check
// uses this kernel, and NVRTC compiles it.
extern "C" __global__ void binding(const double* x, const double* masses, long long n,
                                   double softening, double* energies) {
  const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const double *y = x + n, *z = y + n;
  double depth = 0;
  for (long long j = 0; j < i; ++j) {
    const double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
    depth += masses[j] * rsqrt(dx * dx + dy * dy + dz * dz + softening * softening);
  }
  energies[i] = masses[i] * depth;
}

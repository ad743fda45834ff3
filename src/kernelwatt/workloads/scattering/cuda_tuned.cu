#include "../generators/philox.cuh"
#include "../generators/xoshiro.cuh"
#include "_photon.cuh"

// To avoid divergence, every lane does one flight and one scattering in every iteration. A lane
// whose photon has ended discards the scattering and starts its next photon.
//
// One random number decides both absorption and the azimuth. If it is above `absorption` the photon
// survives, and the number is still uniform over the rest of its range, which `to_azimuth` scales
// to an azimuth from 0 to π.
template <bool EMITS>
__global__ void follow(Counts* totals, unsigned share, int64_t extra, Medium medium,
                       Real to_azimuth, int64_t seed) {
  Xoshiro generator{philox_at(thread_index(), seed)};
  Real z = EMITS ? medium.tau * generator.uniform<Real>() : 0;
  Real mu = EMITS ? 2 * generator.uniform<Real>() - 1 : 1;
  const unsigned photons = share + (thread_index() < extra);
  unsigned ended = 0, reflected = 0, transmitted = 0;
  while (ended < photons) {
    z -= mu * Fastest::ln(generator.uniform<Real>());
    const Real fate = generator.uniform<Real>(), polar = generator.uniform<Real>();
    const bool front = z < 0, rear = z > medium.tau;
    mu = scatter<Fastest>(medium, mu, polar, (fate - medium.absorption) * to_azimuth);
    reflected += front;
    transmitted += rear;
    if (front || rear || fate <= medium.absorption) {
      ++ended;
      z = EMITS ? medium.tau * generator.uniform<Real>() : 0;
      mu = EMITS ? 2 * polar - 1 : 1;  // the photon that ended did not use this draw
    }
  }
  add(totals, {reflected, transmitted, ended - reflected - transmitted});
}

ENTRY run(int64_t blocks, int64_t threads, Counts* totals, int64_t n, const Medium* medium,
          int64_t emits, int64_t seed) {
  const auto kernel = emits ? follow<true> : follow<false>;
  const int64_t lanes = blocks * threads;
  const Real to_azimuth = M_PI / (1 - medium->absorption);
  cudaMemsetAsync(totals, 0, sizeof(Counts));
  kernel<<<blocks, threads>>>(totals, n / lanes, n % lanes, *medium, to_azimuth, seed);
  return cudaGetLastError();
}

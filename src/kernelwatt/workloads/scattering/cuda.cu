#include "../generators/xorwow_states.cuh"
#include "_photon.cuh"

// History-based transport: each thread follows one photon to its end, and then starts the next.
__global__ void follow(curandState* states, Counts* totals, int64_t n, Medium medium, bool emits) {
  curandState state = states[thread_index()];
  // XORWOW draws that are four or five apart are correlated through its Weyl counter `d`, which
  // cuRAND starts at the same value in every thread. Give each thread a different offset, or the
  // errors of all photon histories would be biased the same way.
  state.d += 0x9E3779B9u * unsigned(thread_index());
  Counts own{};
  for (int64_t i = thread_index(); i < n; i += thread_count()) {
    Real z = emits ? medium.tau * uniform(state) : 0, mu = emits ? 2 * uniform(state) - 1 : 1;
    while (true) {
      z -= mu * log(uniform(state));
      if (z < 0 || z > medium.tau || uniform(state) <= medium.absorption) break;
      const Real polar = uniform(state);
      mu = scatter<Exact>(medium, mu, polar, Real(M_PI) * uniform(state));
    }
    if (z < 0) ++own.reflected;
    else if (z > medium.tau) ++own.transmitted;
    else ++own.absorbed;
  }
  states[thread_index()] = state;
  add(totals, own);
}

ENTRY run(int64_t blocks, int64_t threads, curandState* states, Counts* totals, int64_t n,
          const Medium* medium, int64_t emits) {
  cudaMemsetAsync(totals, 0, sizeof(Counts));
  follow<<<blocks, threads>>>(states, totals, n, *medium, emits);
  return cudaGetLastError();
}

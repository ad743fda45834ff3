#include "../generators/xorwow_states.cuh"
#include "_photon.cuh"

// History-based transport: each thread follows one photon to its end, and then starts the next.
__global__ void follow(curandState* states, double* map, Totals* totals, int64_t n, Setup setup,
                       const uint8_t* labels, const Medium* media, const int* emitters) {
  curandState state = states[thread_index()];
  state.d += 0x9E3779B9u * unsigned(thread_index());  // for the reason, see scattering/cuda.cu
  const auto draw = [&] { return uniform(state); };
  Totals own{};
  for (int64_t i = thread_index(); i < n; i += thread_count()) {
    Photon photon = launch<Exact>(setup, emitters, draw, [&] { return curand(&state); });
    auto& [voxel, offset, direction] = photon;
    Medium medium = media[labels[setup.flat_index(voxel)]];
    Real flight = -log(draw()), clock = 0, depth = 0;
    while (true) {
      int axis = 0;
      Real to_face = INFINITY;
      for (int a = 0; a < 3; ++a) {
        const Real distance = ((direction[a] > 0) - offset[a]) / direction[a];
        if (direction[a] != 0 && distance < to_face) to_face = distance, axis = a;
      }
      const Real to_gate = (setup.gate - clock) / medium.index;
      const bool scatters = flight < medium.scattering * fmin(to_face, to_gate);
      const Real step = scatters ? flight / medium.scattering : fmin(to_face, to_gate);

      const Real lost = exp(-depth) * -expm1(-medium.absorption * step);
      if (lost > 0) atomicAdd(&map[setup.flat_index(voxel)], double(lost));
      depth += medium.absorption * step;
      clock += medium.index * step;
      flight -= medium.scattering * step;
      for (int a = 0; a < 3; ++a) offset[a] += direction[a] * step;

      if (scatters) {
        scatter<Exact>(direction, medium.g, draw);
        flight = -log(draw());
        continue;
      }
      if (to_gate <= to_face) {
        own.count(-expm1(-depth), exp(-depth), true);
        break;
      }
      const bool is_forward = direction[axis] > 0;
      int next[3] = {voxel[0], voxel[1], voxel[2]};
      next[axis] += is_forward ? 1 : -1;
      const int label = setup.contains(next) ? labels[setup.flat_index(next)] : OUTSIDE;
      const bool is_normal[3] = {axis == 0, axis == 1, axis == 2};
      if (setup.reflects && media[label].index != medium.index &&
          meet_face<Exact>(direction, is_normal, medium.index / media[label].index, draw())) {
        offset[axis] = is_forward;
        continue;
      }
      if (label == OUTSIDE) {
        own.count(-expm1(-depth), exp(-depth), false);
        break;
      }
      medium = media[label];
      voxel[axis] = next[axis];
      offset[axis] = !is_forward;
    }
  }
  states[thread_index()] = state;
  own.add_to(totals);
}

ENTRY run(int64_t blocks, int64_t threads, curandState* states, double* map, Totals* totals,
          int64_t n, const Setup* setup, const uint8_t* labels, const Medium* media,
          const int* emitters) {
  cudaMemsetAsync(map, 0, setup->voxels() * sizeof(double));
  cudaMemsetAsync(totals, 0, sizeof(Totals));
  follow<<<blocks, threads>>>(states, map, totals, n, *setup, labels, media, emitters);
  return cudaGetLastError();
}

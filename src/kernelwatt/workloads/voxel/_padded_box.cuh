// The box as the tuned kernel reads it. A layer of OUTSIDE voxels surrounds it, so that leaving the
// box is just a change of medium. Each voxel also holds its distance from any other medium, so that
// most crossings need not read a label.
#pragma once
#include "_photon.cuh"

constexpr int MAX_DISTANCE = 16;

struct alignas(2) Voxel {
  uint8_t label;
  uint8_t distance;  // a photon must cross at least this many faces to reach another label
};

struct PaddedBox {
  Voxel* voxels;
  int row, plane, size;  // the number of voxels in each

  PaddedBox(Voxel* voxels, const int (&shape)[3])
      : voxels(voxels), row(shape[2] + 2), plane(row * (shape[1] + 2)),
        size(plane * (shape[0] + 2)) {}

  // Returns how far an index moves with one step along an axis.
  __device__ int pitch(int axis) const { return axis == 0 ? plane : axis == 1 ? row : 1; }

  __device__ int index(const int (&voxel)[3]) const {
    return (voxel[0] + 1) * plane + (voxel[1] + 1) * row + voxel[2] + 1;
  }

  // These two convert between an index here and the flat index in the box without its padding.
  __device__ int padded(int flat_index, const Setup& setup) const {
    int voxel[3];
    setup.unflatten(flat_index, voxel);
    return index(voxel);
  }
  __device__ int unpadded(int index, const Setup& setup) const {
    const int voxel[3] = {index / plane - 1, index % plane / row - 1, index % row - 1};
    return setup.flat_index(voxel);
  }
};

__global__ void copy_labels(PaddedBox box, Setup setup, const uint8_t* labels) {
  const int i = thread_index();
  if (i < setup.voxels()) box.voxels[box.padded(i, setup)] = {labels[i], MAX_DISTANCE};
}

// One pass of a Manhattan distance transform. A thread may read a neighbour's distance before or
// after this pass has lowered it, and gets the same result either way.
__global__ void lower_distances(PaddedBox box, Setup setup, int axis) {
  if (thread_index() >= setup.voxels()) return;
  Voxel* const own = &box.voxels[box.padded(thread_index(), setup)];
  int distance = own->distance;
  for (int k = 1; k < distance; ++k) {
    const Voxel before = own[-k * box.pitch(axis)], after = own[k * box.pitch(axis)];
    const bool is_same = before.label == own->label && after.label == own->label;
    distance = min(distance, k + (is_same ? min(before.distance, after.distance) : 0));
  }
  own->distance = distance;
}

inline void fill(const PaddedBox& box, const Setup& setup, const uint8_t* labels) {
  const int blocks = (setup.voxels() - 1) / BLOCK_THREADS + 1;
  cudaMemsetAsync(box.voxels, OUTSIDE, box.size * sizeof(Voxel));
  copy_labels<<<blocks, BLOCK_THREADS>>>(box, setup, labels);
  for (int axis = 0; axis < 3; ++axis) {
    lower_distances<<<blocks, BLOCK_THREADS>>>(box, setup, axis);
  }
}

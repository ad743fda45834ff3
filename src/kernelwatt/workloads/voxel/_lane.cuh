// The photon that one lane of the tuned kernel follows.
//
// It flies in a straight line until its next event. Distances count from the start of that flight,
// so crossing into the next voxel only advances `face` on one axis (Amanatides and Woo, 1987).
#pragma once
#include "_padded_box.cuh"

// What happens at the end of a flight. LAUNCH and IDLE are for a lane that has no photon.
enum Event { SCATTER, NEW_MEDIUM, LAUNCH, IDLE, EXPIRE };

// Returns `weight` − `left`, where `left` is `weight` × exp(−x), with no cancellation at small x.
__device__ inline Real weight_lost(Real weight, Real left, Real x) {
  if constexpr (sizeof(Real) == 8) return weight * -expm1(-x);
  const Real series = weight * x * (1 + x * (Real(-1. / 2) + x * Real(1. / 6)));
  return x < Real(1. / 32) ? series : weight - left;
}

struct Lane {
  Event event = LAUNCH;
  Real end;                      // where the flight ends
  Real entry, exit;              // where it enters and leaves the voxel; `entry` may be negative
  Real face[3];                  // where it meets the next face, on each axis
  Real direction[3], inverse[3]; // `inverse` is 1 / direction
  int stride[3], last_stride;    // how a crossing changes `index`
  int index;                     // the voxel, in the padded box
  int crossings_left;            // until the label must be read again
  int label, next_label;
  Real absorption, free_path, g; // of the medium
  Real weight;                   // at `entry`
  Real depth, path;              // the optical depth of absorption and the path before this flight
  Real gate;                     // the path at which the gate closes, if the index stays the same

  __device__ bool is_crossing() const { return exit < end; }

  // Returns the weight that the photon loses between `entry` and `until`.
  __device__ Real absorb(Real until) {
    const Real left = Fastest::exponential(-(depth + absorption * until));
    const Real lost = weight_lost(weight, left, absorption * (until - entry));
    entry = until, weight = left;
    return lost;
  }

  // Moves into the next voxel. The flight ends there if that has another medium.
  __device__ void cross(const PaddedBox& box) {
    const bool x = face[0] == exit, y = !x & (face[1] == exit);
    last_stride = x ? stride[0] : y ? stride[1] : stride[2];
    if (x) face[0] += fabs(inverse[0]);
    if (y) face[1] += fabs(inverse[1]);
    if (!(x | y)) face[2] += fabs(inverse[2]);
    index += last_stride;
    if (--crossings_left == 0) {
      read_voxel(box);
      if (next_label != label) event = NEW_MEDIUM, end = exit;
    }
    exit = fmin(fmin(face[0], face[1]), face[2]);
  }

  // Writes the position at the end of the flight, measured from the voxel's centre, to `offset`.
  __device__ void locate(Real (&offset)[3]) const {
    for (int a = 0; a < 3; ++a) {
      offset[a] = copysign(Real(.5), direction[a]) - (face[a] - end) * direction[a];
    }
  }

  __device__ void end_flight() { path += end, depth += absorption * end, entry -= end; }

  // Reflects the photon at a NEW_MEDIUM event, or lets it pass. Returns whether it is still inside.
  template <class Uniform>
  __device__ bool meet_medium(Real (&offset)[3], const Medium* media, bool reflects, Uniform draw) {
    const Real before = media[label].index, behind = media[next_label].index;
    const Real ratio = Fastest::divide(before, behind);
    bool is_normal[3];
    for (int a = 0; a < 3; ++a) is_normal[a] = last_stride == stride[a];
    if (reflects && before != behind && meet_face<Fastest>(direction, is_normal, ratio, draw())) {
      for (int a = 0; a < 3; ++a) offset[a] = is_normal[a] ? -offset[a] : offset[a];
      index -= last_stride, crossings_left = 1;
      return true;
    }
    if (next_label == OUTSIDE) return false;
    if (before != behind) gate = path + (gate - path) * ratio;
    enter_medium(media);
    return true;
  }

  // Takes on a new photon, and writes its position to `offset` as `locate` does.
  __device__ void begin(const Photon& photon, Real (&offset)[3], const PaddedBox& box,
                        const Medium* media, Real vacuum_gate) {
    for (int a = 0; a < 3; ++a) {
      direction[a] = photon.direction[a], offset[a] = photon.offset[a] - Real(.5);
    }
    index = box.index(photon.voxel);
    read_voxel(box);
    enter_medium(media);
    gate = Fastest::divide(vacuum_gate, media[label].index);
    entry = path = depth = 0, weight = 1;
  }

  // Starts a flight from `offset`, given a uniform number. The distance to the next scattering has
  // no memory, so it may be drawn afresh after any event.
  __device__ void start_flight(const Real (&offset)[3], const PaddedBox& box, Real u) {
    for (int a = 0; a < 3; ++a) {
      // A zero would have no inverse. Point it at the farther face, which it then never reaches.
      if (fabs(direction[a]) < Real(1e-15)) direction[a] = copysign(Real(1e-20), -offset[a]);
      inverse[a] = Fastest::divide(1, direction[a]);
      face[a] = fabs(Real(.5) * fabs(inverse[a]) - offset[a] * inverse[a]);
      stride[a] = direction[a] < 0 ? -box.pitch(a) : box.pitch(a);
    }
    exit = fmin(fmin(face[0], face[1]), face[2]);
    const Real to_scatter = fabs(Fastest::ln(u)) * free_path, to_gate = fabs(gate - path);
    event = to_scatter < to_gate ? SCATTER : EXPIRE;
    end = fmin(to_scatter, to_gate);
  }

  __device__ void read_voxel(const PaddedBox& box) {
    const Voxel voxel = box.voxels[index];
    next_label = voxel.label, crossings_left = voxel.distance;
  }

  __device__ void enter_medium(const Medium* media) {
    const Medium medium = media[label = next_label];
    absorption = medium.absorption, free_path = Fastest::divide(1, medium.scattering), g = medium.g;
  }
};

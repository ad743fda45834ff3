// Particle motion and collisions, for all the CUDA C backends. _physics.py has the same physics for
// Numba, and _layout.py explains the units and the constants.
#pragma once
#include "../generators/xoshiro.cuh"
#include "../common/math.cuh"
#include "../common/warp.cuh"

constexpr int X = 0, V = 3, ROTATION = 6, LEVEL = 7;
enum { COLLISIONS, FOURTH_POWERS, ROTATION_GAINED, LEVELS_GAINED, SEPARATION, TALLIES };
enum Kind { ELASTIC, ROTATING, VIBRATING, KINDS };
constexpr Real STEP_DISTANCE = 1.0 / 6, MAX_PAIR_ENERGY = 20;

struct Model {
  double candidates_per_pair;
  Real box[3], hardness, rotates, exchanges, quantum;
};

inline Model model_from(const double* m) {
  return {m[0], {Real(m[1]), Real(m[2]), Real(m[3])},
          Real(m[4]), Real(m[5]), Real(m[6]), Real(m[7])};
}

// A pair that will collide: the two particles' indices, the energy of their relative motion, and
// whether the collision is elastic or exchanges energy with rotation or with vibration.
struct Collision {
  int i, j;
  Real energy;
  Kind kind;
};

// Moves particle i by one step through the periodic box, and returns its new cell.
template <class Particles>
__device__ int move_particle(const Particles& p, int i, const Model& model) {
  int cell = 0;
#pragma unroll
  for (int axis = 2; axis >= 0; --axis) {
    const Real side = model.box[axis];
    Real x = p(i, X + axis) + p(i, V + axis) * STEP_DISTANCE;
    while (x < 0) x += side;
    while (x >= side) x -= side;  // x + side above may have rounded up to side
    p(i, X + axis) = x;
    cell = cell * int(side) + int(x);
  }
  return cell;
}

// How a collision's new internal energy is sampled. CHAIN is Metropolis-Hastings. INVERSION draws
// rotational energy by inverting its distribution, and uses REJECTION for vibration, which is
// discrete.
enum Sampling { REJECTION, CHAIN, INVERSION };

// Finds and performs collisions for one thread. It holds the thread's random number generator and
// its tallies, which are sums over its collisions (see _layout.py). `chain` is the length of the
// Metropolis-Hastings chain, and `is_last` marks the last time step. `Math` is used only for
// probabilities and random draws, so approximate math cannot break the conservation of energy or
// momentum.
template <class Particles, Sampling SAMPLING, class Math = Exact> struct Collider {
  Particles p;
  Model model;
  int chain;
  bool is_last;
  Xoshiro generator;
  Real tally[TALLIES] = {};

  __device__ Real uniform() { return generator.template uniform<Real>(); }
  __device__ int random_below(int count) {
    return uint64_t(generator.next()) * unsigned(count) >> 32;
  }

  // The number of candidate pairs in a cell of `count` particles (the no-time-counter method),
  // rounded up or down at random so that its mean is exact.
  __device__ int candidates(int count) {
    return int64_t(count) * (count - 1) / 2 * model.candidates_per_pair +
           generator.next() * 0x1p-32;
  }

  __device__ Real squared_difference(int i, int j, int column) const {
    Real total = 0;
    for (int k = column; k < column + 3; ++k) total += (p(i, k) - p(j, k)) * (p(i, k) - p(j, k));
    return total;
  }

  // Tests up to `left` random pairs, counting `left` down. If a pair collides, stores it in `c` and
  // returns true. `member(k)` is the index of the kth of the cell's `count` particles.
  template <class Member> __device__ bool find(Collision& c, int& left, int count, Member member) {
    while (left > 0) {
      --left;
      const int first = random_below(count), second = random_below(count - 1);
      c.i = member(first), c.j = member(second + (second >= first));
      c.energy = squared_difference(c.i, c.j, V) / 4;
      if (uniform() > Math::power(c.energy * (1 / MAX_PAIR_ENERGY), model.hardness)) continue;
      const Real kind = model.exchanges ? uniform() : 1;
      c.kind = kind <= model.rotates ? ROTATING : kind <= model.exchanges ? VIBRATING : ELASTIC;
      return true;
    }
    return false;
  }

  // Samples the new state of an internal mode by the Larsen-Borgnakke model. The state is an energy
  // for rotation, and a level for vibration. `held` is the current state, and `pool` is the mode's
  // energy plus that of the pair's relative motion. `unit` converts a state to an energy, and
  // `propose` draws uniformly from the possible states.
  template <class Propose>
  __device__ Real sample_state(Kind kind, Real held, Real pool, Real unit, Propose propose) {
    const Real exponent = model.hardness + Real(0.5);
    const auto weight = [&](Real state) {
      return Math::power(fmax(1 - Math::divide(state * unit, pool), Real(0)), exponent);
    };
    if (SAMPLING == INVERSION && kind == ROTATING) {
      held = pool * fmax(1 - Math::power(uniform(), Math::divide(1, exponent + 1)), Real(0));
    } else if (SAMPLING == CHAIN) {
      // The chain starts from the current state. A short chain therefore preserves equilibrium, but
      // relaxes towards it too slowly.
      Real present = weight(held);
      for (int link = 0; link < chain; ++link) {
        const Real state = propose(), proposed = weight(state);
        if (uniform() * present <= proposed) held = state, present = proposed;
      }
    } else {
      do held = propose();
      while (uniform() > weight(held));
    }
    return held;
  }

  // Redistributes energy between the pair's motion and one internal mode of particle c.i. Returns
  // the energy that is left for motion.
  template <class Propose>
  __device__ Real exchange(const Collision& c, int column, Real unit, Real& gained,
                           Propose propose) {
    const Real held = p(c.i, column), pool = c.energy + held * unit;
    const Real kept = sample_state(c.kind, held, pool, unit, [&] { return propose(pool); });
    p(c.i, column) = kept;
    gained += kept - held;
    return fmax(pool - kept * unit, Real(0));
  }

  __device__ void collide(const Collision& c) {
    tally[COLLISIONS] += 1;
    if (is_last) tally[SEPARATION] += squared_difference(c.i, c.j, X);
    Real energy = c.energy;
    if (c.kind == ROTATING)
      energy = exchange(c, ROTATION, 1, tally[ROTATION_GAINED],
                        [&](Real pool) { return pool * uniform(); });
    if (c.kind == VIBRATING)
      energy = exchange(c, LEVEL, model.quantum, tally[LEVELS_GAINED], [&](Real pool) {
        return Real(random_below(int(pool / model.quantum) + 1));
      });
    scatter(c.i, c.j, sqrt(energy));
  }

  // Scatters the pair isotropically in its centre-of-mass frame.
  __device__ void scatter(int i, int j, Real speed) {
    const Real cosine = 2 * uniform() - 1, azimuth = Real(2 * M_PI) * uniform();
    const Real across = speed * sqrt((1 - cosine) * (1 + cosine));
    const Real apart[] = {speed * cosine, across * cos(azimuth), across * sin(azimuth)};
    Real before[2] = {}, after[2] = {};
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      const Real a = p(i, V + axis), b = p(j, V + axis), centre = (a + b) / 2;
      const Real new_a = centre + apart[axis], new_b = centre - apart[axis];
      p(i, V + axis) = new_a, p(j, V + axis) = new_b;
      before[0] += a * a, before[1] += b * b, after[0] += new_a * new_a, after[1] += new_b * new_b;
    }
    for (int k = 0; k < 2; ++k) tally[FOURTH_POWERS] += after[k] * after[k] - before[k] * before[k];
  }

  // Adds the warp's tallies to `totals`. All 32 lanes must call it.
  __device__ void add_tallies_to(double* totals) const {
#pragma unroll
    for (int k = 0; k < TALLIES; ++k) {
      const double sum = warp_sum<double>(tally[k]);
      if (threadIdx.x % WARP == 0 && sum) atomicAdd(&totals[k], sum);
    }
  }
};

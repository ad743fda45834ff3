// The xoshiro128+ generator (Blackman and Vigna, 2018), which takes seven instructions per 32 bits.
// Seed it with 128 well-mixed bits, such as one output of Philox. This header includes nothing, so
// that NVRTC can compile it too.
#pragma once

struct Xoshiro {
  uint4 s;

  __host__ __device__ unsigned next() {
    const unsigned bits = s.x + s.w, mixed = s.w ^ s.y;
    s = make_uint4(s.x ^ mixed, s.y ^ s.z ^ s.x, s.z ^ s.x ^ s.y << 9, mixed << 11 | mixed >> 21);
    return bits;
  }

  // Returns a number in (0, 1], so that its logarithm is finite.
  template <class Real> __device__ Real uniform() {
    if constexpr (sizeof(Real) == 4) {
      return next() * 0x1p-32f + 0x1p-33f;
    } else {
      const unsigned long long high = next() >> 6, low = next() >> 5;  // the low bits are weakest
      return ((high << 27 | low) + 1) * 0x1p-53;
    }
  }
};

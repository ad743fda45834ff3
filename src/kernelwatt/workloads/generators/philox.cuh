// The counter-based generator Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). This header
// includes nothing, so that NVRTC can compile it too.
#pragma once

__host__ __device__ inline uint4 philox(uint4 c, uint2 key) {
  for (int round = 0; round < 10; ++round) {
    const unsigned long long a = 0xD2511F53ull * c.x, b = 0xCD9E8D57ull * c.z;
    c = make_uint4(unsigned(b >> 32) ^ c.y ^ key.x, unsigned(b),
                   unsigned(a >> 32) ^ c.w ^ key.y, unsigned(a));
    key.x += 0x9E3779B9u;
    key.y += 0xBB67AE85u;
  }
  return c;
}

// Returns the 128 random bits at position `index` of the stream with the key `seed`.
__host__ __device__ inline uint4 philox_at(unsigned long long index, unsigned long long seed) {
  return philox(make_uint4(unsigned(index), unsigned(index >> 32), 0, 0),
                make_uint2(unsigned(seed), unsigned(seed >> 32)));
}

// Converts 128 random bits to one 16-byte vector of numbers in [0, 1): four floats with 24 random
// bits each, or two doubles with 53.
template <class Real> struct Uniforms;

template <> struct alignas(16) Uniforms<float> {
  static constexpr int size = 4;
  float value[size];
  __device__ explicit Uniforms(uint4 w) : value{unit(w.x), unit(w.y), unit(w.z), unit(w.w)} {}
  __device__ static float unit(unsigned bits) { return (bits >> 8) * 0x1p-24f; }
};

template <> struct alignas(16) Uniforms<double> {
  static constexpr int size = 2;
  double value[size];
  __device__ explicit Uniforms(uint4 w) : value{unit(w.x, w.y), unit(w.z, w.w)} {}
  __device__ static double unit(unsigned long long high, unsigned low) {
    return ((high << 32 | low) >> 11) * 0x1p-53;
  }
};

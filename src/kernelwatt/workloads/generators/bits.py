"""The Philox4x32-10 and xoshiro128+ generators, as plain functions that Numba can compile.

The same source serves the CPU and the GPU. The many casts are needed because Numba widens every
uint32 operation to 64 bits, and gives a float when uint64 is mixed with a signed integer. With the
casts, LLVM emits 32-bit instructions.
"""

from typing import Any

from numpy import float32, float64, int32, int64, uint32, uint64

Words = tuple[Any, Any, Any, Any]


def philox(index: Any, stream: Any, seed: Any) -> Words:
    """Return Philox's four 32-bit words for the counter (index, stream) and the key `seed`.

    Each argument has 64 bits.
    """
    half = uint64(32)
    c0, c1 = uint32(uint64(index)), uint32(uint64(index) >> half)
    c2, c3 = uint32(uint64(stream)), uint32(uint64(stream) >> half)
    k0, k1 = uint32(uint64(seed)), uint32(uint64(seed) >> half)
    for _ in range(10):
        a, b = uint64(0xD2511F53) * uint64(c0), uint64(0xCD9E8D57) * uint64(c2)
        c0, c1 = uint32(uint32(b >> half) ^ c1 ^ k0), uint32(b)
        c2, c3 = uint32(uint32(a >> half) ^ c3 ^ k1), uint32(a)
        k0, k1 = uint32(uint64(k0) + uint64(0x9E3779B9)), uint32(uint64(k1) + uint64(0xBB67AE85))
    return c0, c1, c2, c3


def xoshiro(state: Words) -> tuple[Any, Words]:
    """Return 32 random bits and the next state."""
    s0, s1, s2, s3 = state
    mixed = uint32(s3 ^ s1)
    return uint32(uint64(s0) + uint64(s3)), (
        uint32(s0 ^ mixed),
        uint32(s1 ^ s2 ^ s0),
        uint32(s2 ^ s0 ^ uint32(s1 << uint32(9))),
        uint32(uint32(mixed << uint32(11)) | uint32(mixed >> uint32(21))),
    )


def unit_f32(word: Any) -> Any:
    """Convert the top 24 bits of a word to an f32 in [0, 1)."""
    return float32(int32(word >> uint32(8))) * float32(2.0**-24)


def unit_f64(high: Any, low: Any) -> Any:
    """Convert the top 53 bits of two words to an f64 in [0, 1)."""
    return float64(int64((uint64(high) << uint64(32) | uint64(low)) >> uint64(11))) * 2.0**-53

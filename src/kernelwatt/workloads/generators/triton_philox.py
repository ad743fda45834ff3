"""Uniform f64 numbers from Triton's Philox generator. Triton's own functions give only f32."""

import triton
import triton.language as tl


@triton.jit
def rand2x_f64(seed: tl.tensor, counters: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    """Return two blocks of 53-bit numbers in [0, 1), as `tl.rand4x` returns four of f32."""
    a, b, c, d = tl.randint4x(seed, counters)
    first, second = a.to(tl.uint64) << 21 | b >> 11, c.to(tl.uint64) << 21 | d >> 11
    return first.to(tl.float64) * 2.0**-53, second.to(tl.float64) * 2.0**-53

"""xoshiro128+ for Numba, on the CPU or the GPU, as xoshiro.cuh has it. A state is four u32."""

from typing import Any

from numba.extending import register_jitable
from numpy import float32, float64, int64, uint32, uint64

from kernelwatt.workloads.generators.bits import philox, xoshiro

register_jitable(philox)
register_jitable(xoshiro)


@register_jitable
def begin(state: Any, index: int, stream: int, seed: int) -> None:
    state[0], state[1], state[2], state[3] = philox(index, stream, seed)


@register_jitable
def word(state: Any) -> Any:
    bits, following = xoshiro((state[0], state[1], state[2], state[3]))
    state[0], state[1], state[2], state[3] = following
    return bits


@register_jitable
def below(state: Any, count: int) -> Any:
    """A whole number from 0 to `count` − 1."""
    return int64(uint64(word(state)) * uint64(count) >> uint64(32))


@register_jitable
def uniform(state: Any, like: Any) -> Any:
    """A number in (0, 1], of the type of `like`. Near 0 it keeps all 32 bits in f32."""
    if isinstance(like, float32):  # type: ignore[misc]
        return float32(word(state)) * float32(2.0**-32) + float32(2.0**-33)
    high, low = int64(word(state) >> uint32(6)), int64(word(state) >> uint32(5))
    return float64((high << 27 | low) + 1) * 2.0**-53

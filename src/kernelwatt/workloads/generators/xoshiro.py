"""The xoshiro128+ generator for Numba, on the CPU or the GPU. It matches xoshiro.cuh.

A state is an array of four uint32, which each draw updates in place.
"""

from typing import Any

from numba.extending import register_jitable
from numpy import float32, float64, int64, uint32, uint64

from kernelwatt.workloads.generators.bits import philox, xoshiro

register_jitable(philox)
register_jitable(xoshiro)


@register_jitable
def seed_state(state: Any, index: int, stream: int, seed: int) -> None:
    """Seed `state` with Philox's output for the counter (index, stream) and the key `seed`."""
    state[0], state[1], state[2], state[3] = philox(index, stream, seed)


@register_jitable
def next_word(state: Any) -> Any:
    """Return the next 32 random bits."""
    bits, following = xoshiro((state[0], state[1], state[2], state[3]))
    state[0], state[1], state[2], state[3] = following
    return bits


@register_jitable
def random_below(state: Any, count: int) -> Any:
    """Return a random integer from 0 to `count` − 1."""
    return int64(uint64(next_word(state)) * uint64(count) >> uint64(32))


@register_jitable
def uniform(state: Any, like: Any) -> Any:
    """Return a random number in (0, 1], of the same type as `like`.

    In f32, values near 0 keep all 32 random bits.
    """
    if isinstance(like, float32):  # type: ignore[misc]
        return float32(next_word(state)) * float32(2.0**-32) + float32(2.0**-33)
    high, low = int64(next_word(state) >> uint32(6)), int64(next_word(state) >> uint32(5))
    return float64((high << 27 | low) + 1) * 2.0**-53

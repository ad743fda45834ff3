"""The XORWOW generator for Numba, with cuRAND's constants and its conversion to floats.

Like Numba's built-in generator, each function takes an array of states and an index into it.
bits.py explains the casts.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy import float32, float64, uint32, uint64

STATE = np.dtype([(name, uint32) for name in ("d", "v0", "v1", "v2", "v3", "v4")], align=True)


@register_jitable
def next_word(states: Any, index: int) -> Any:
    """Return the next 32 random bits of `states[index]`."""
    s = states[index]
    oldest, newest = uint32(s["v0"] ^ s["v0"] >> uint32(2)), s["v4"]
    s["v0"], s["v1"], s["v2"], s["v3"] = s["v1"], s["v2"], s["v3"], newest
    s["v4"] = uint32(newest ^ newest << uint32(4) ^ oldest ^ oldest << uint32(1))
    s["d"] = uint32(uint64(s["d"]) + uint64(362437))
    return uint32(uint64(s["v4"]) + uint64(s["d"]))


@register_jitable
def uniform_f32(states: Any, index: int) -> Any:
    """Return an f32 in (0, 1], made from one word."""
    return float32(next_word(states, index)) * float32(2.0**-32) + float32(2.0**-33)


@register_jitable
def uniform_f64(states: Any, index: int) -> Any:
    """Return an f64 in (0, 1], made from two words that overlap in 11 bits."""
    low, high = uint64(next_word(states, index)), uint64(next_word(states, index))
    return float64(low ^ high << uint64(21)) * 2.0**-53 + 2.0**-54

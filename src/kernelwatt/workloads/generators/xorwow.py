"""XORWOW for Numba, with cuRAND's constants and its way from bits to a number.

It is called as Numba's own generator is, with an array of states and an index. bits.py says why
there are so many casts.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy import float32, float64, uint32, uint64

STATE = np.dtype([(name, uint32) for name in ("d", "v0", "v1", "v2", "v3", "v4")], align=True)


@register_jitable
def word(states: Any, index: int) -> Any:
    s = states[index]
    oldest, newest = uint32(s["v0"] ^ s["v0"] >> uint32(2)), s["v4"]
    s["v0"], s["v1"], s["v2"], s["v3"] = s["v1"], s["v2"], s["v3"], newest
    s["v4"] = uint32(newest ^ newest << uint32(4) ^ oldest ^ oldest << uint32(1))
    s["d"] = uint32(uint64(s["d"]) + uint64(362437))
    return uint32(uint64(s["v4"]) + uint64(s["d"]))


@register_jitable
def uniform_f32(states: Any, index: int) -> Any:
    """A number in (0, 1], from one word."""
    return float32(word(states, index)) * float32(2.0**-32) + float32(2.0**-33)


@register_jitable
def uniform_f64(states: Any, index: int) -> Any:
    """A number in (0, 1], from two words that overlap in 11 bits."""
    low, high = uint64(word(states, index)), uint64(word(states, index))
    return float64(low ^ high << uint64(21)) * 2.0**-53 + 2.0**-54

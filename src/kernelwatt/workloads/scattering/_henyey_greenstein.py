"""Sample the Henyey-Greenstein scattering angle, for scalars or arrays."""

from typing import Any

from numpy import float32

from kernelwatt.workloads.scattering.problem import Medium

# As f32 constants, these keep f32 arithmetic in f32, and are promoted exactly in f64 arithmetic.
ONE, TWO = float32(1), float32(2)


def one_minus_cosine(medium: Medium, u: Any) -> Any:
    """Convert the uniform draw `u` to 1 − cos θ, where θ is measured from the peak's direction.

    Unlike the textbook formula, this form has no cancellation at g = 0 or near |g| = 1.
    """
    ratio = medium.gap / (medium.gap + TWO * medium.peak * u)
    return TWO * ratio * ratio * (ONE - u) * (ONE + medium.peak * u)

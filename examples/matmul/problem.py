"""The problem: its input, the work that it counts and its correct answer."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from kernelwatt import Demand, Problem, close_to


class Matmul(Problem):
    """Multiply two n × n matrices."""

    unit = "flop"
    precisions = ("f32", "f16", "bf16", "f64")

    @cached_property
    def factors(self) -> tuple[Any, Any]:
        """A and B. Their signs are mixed, so the product's elements differ enough to be checked."""
        a, b = np.random.default_rng(1).standard_normal((2, self.n, self.n), np.float32)
        b /= math.sqrt(self.n)  # the product's elements are then near 1, whatever n is
        return a.astype(self.dtype), b.astype(self.dtype)

    @property
    def work(self) -> int:
        return 2 * self.n**3

    @property
    def output_bytes(self) -> int:
        return self.n**2 * self.real_bytes

    @property
    def demand(self) -> Demand:
        return Demand(2 * self.output_bytes, self.output_bytes, flops=self.work)

    def miniature(self) -> Self:
        return replace(self, n=min(self.n, 128))

    def reference(self) -> Any:
        """Multiply the same rounded factors in a higher precision."""
        higher = np.float32 if self.real_bytes == 2 else np.float64
        a, b = self.factors
        return a.astype(higher) @ b.astype(higher)

    # A sum that cancels to nearly 0 needs an absolute tolerance. This one is too tight for TF32.
    # The default tolerances of f16 and bf16 already allow for cancellation.
    check = close_to(reference, atol={"f32": 1e-4, "f64": 1e-12})

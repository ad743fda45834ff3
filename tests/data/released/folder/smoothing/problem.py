from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from kernelwatt import (
    BadInput,
    Demand,
    Problem,
    choice_parameter,
    close_to,
    file_parameter,
    parameter,
)

from .weights import read_weights


@dataclass(frozen=True)
class Smoothing(Problem):
    """Replace each of n values by a weighted mean of it and its two neighbours."""

    unit = "update"
    precisions = ("f64", "f32")
    passes: int = parameter(2, 1, 50, "passes over the values")
    gain: float = parameter(1.0, 0.0, 2.0, "factor of each pass")
    edges: str = choice_parameter("edges", ["edge", "wrap"])
    weights: Any = file_parameter(read_weights, "three weights")

    check = close_to("loop", rtol={"f32": 1e-4, "f64": 1e-12}, atol=1e-9)

    def __post_init__(self):
        if self.n < 3:
            raise BadInput("smoothing needs three values")

    @cached_property
    def start(self):
        return (2 + np.sin(np.arange(self.n))).astype(self.dtype)

    @property
    def stencil(self):
        weights = self.weights.content if self.weights else [1, 1, 1]
        return [self.gain * weight / sum(weights) for weight in weights]

    @property
    def work(self):
        return self.n * self.passes

    @property
    def output_bytes(self):
        return self.n * self.real_bytes

    @property
    def demand(self):
        moved = self.passes * self.output_bytes
        return Demand(read_bytes=moved, written_bytes=moved, flops=5 * self.work)

    def host_bytes(self, where):
        return {"card": 2, "host": 4, "opencl": 4}[where] * self.output_bytes

    def miniature(self):
        return replace(self, n=min(self.n, 64))

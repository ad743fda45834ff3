"""The problem: its parameters, its input, the work that it counts and its correct answer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kernelwatt import Demand, Problem, close_to, parameter

ROOM, KEEP = 20, 127 / 128
GAIN = (1 - KEEP) * ROOM


@dataclass(frozen=True)
class Cooling(Problem):
    """Let n cups cool: each step takes a temperature t to KEEP * t + GAIN."""

    unit = "update"
    steps: int = parameter(20, 1, 200, "time steps")

    @cached_property
    def start(self) -> Any:
        return np.random.default_rng(1).uniform(50, 100, self.n).astype(self.dtype)

    @property
    def work(self) -> int:
        return self.n * self.steps

    @property
    def output_bytes(self) -> int:
        return self.n * self.real_bytes

    @property
    def demand(self) -> Demand:
        """The least memory traffic and arithmetic that any backend needs, for the roofline."""
        return Demand(self.output_bytes, self.output_bytes, flops=2 * self.work)

    def reference(self) -> Any:
        return ROOM + (self.start.astype(float) - ROOM) * KEEP**self.steps

    # If you have no formula, compare with a backend that you trust: close_to("numpy").
    check = close_to(reference, rtol={"f32": 1e-4, "f64": 1e-12})

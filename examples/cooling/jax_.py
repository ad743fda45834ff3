"""A JAX backend needs no block_until_ready: kernelwatt waits for every live JAX array."""

from functools import partial
from typing import Any

import jax

from ._on_card import GpuBackend
from .problem import GAIN, KEEP


@partial(jax.jit, static_argnames="steps")
def cool(t: Any, steps: int) -> Any:
    for _ in range(steps):
        t = KEEP * t + GAIN
    return t


class Jax(GpuBackend):
    note = "The steps, unrolled under jax.jit."

    def upload(self) -> None:
        self.start = jax.device_put(self.problem.start)

    def run(self) -> None:
        self.end = cool(self.start, self.problem.steps)

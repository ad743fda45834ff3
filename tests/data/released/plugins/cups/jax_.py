"""JAX needs no block_until_ready here: kernelwatt waits for every array that is still held."""

from functools import partial
from typing import Any

import jax

from ._on_card import OnCard
from .problem import GAIN, KEEP


@partial(jax.jit, static_argnames="steps")
def cool(t: Any, steps: int) -> Any:
    for _ in range(steps):
        t = KEEP * t + GAIN
    return t


class Jax(OnCard):
    note = "The steps, unrolled under jax.jit."

    def upload(self) -> None:
        self.start = jax.device_put(self.problem.start)

    def run(self) -> None:
        self.end = cool(self.start, self.problem.steps)

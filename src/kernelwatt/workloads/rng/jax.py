"""JAX's default random number generator, under `jax.jit`."""

import jax

from kernelwatt.api.backend import Backend
from kernelwatt.workloads.rng.problem import Rng

jax.config.update("jax_enable_x64", True)  # for f64, and for seeds above 2^32

DEVICE = "cuda"

generate = jax.jit(jax.random.uniform, static_argnames=("shape", "dtype"))


class Jax(Backend[Rng]):
    runtime = "cuda"
    note = (
        "Threefry-2x32, through jax.random.uniform. JAX's memory pool cannot be emptied, so the"
        " total time has a warm one."
    )
    outputs = ("values",)
    own_streams = True

    def seed(self) -> None:
        # The work runs where its key is. With the device named, JAX cannot fall back to the CPU.
        self.key = jax.device_put(jax.random.key(self.problem.seed), jax.devices(DEVICE)[0])

    def run(self) -> None:
        self.values = None  # so that the pool can reuse its memory for the new array
        self.values = generate(self.key, (self.problem.n,), self.problem.dtype)

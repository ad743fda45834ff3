"""JAX: the loops over layers and batches, compiled as one function by `jax.jit`."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from kernelwatt.api.backend import Backend
from kernelwatt.workloads.slab.problem import Slab, Tally

jax.config.update("jax_enable_x64", True)  # for f64, and for 64-bit counts and seeds

DEVICE = "cuda"
BATCH = 2**26


@partial(jax.jit, static_argnames=("n", "batch", "layers", "opacity", "thickness", "dtype"))
def follow(
    key: jax.Array, n: int, batch: int, layers: int, opacity: float, thickness: float, dtype: Any
) -> Any:
    """Return the fields of a Tally. Shapes are static, so a layer's last batch is masked."""

    def cross_layer(layer: jax.Array, tally: Any) -> Any:
        alive, draws, depth = tally
        layer_key = jax.random.fold_in(key, layer)

        def cross_batch(index: jax.Array, sums: Any) -> Any:
            u = jax.random.uniform(jax.random.fold_in(layer_key, index), (batch,), dtype)
            distance = jnp.log(1 - u) / -opacity  # 1 − u is never 0
            absorbed = (distance < thickness) & (jnp.arange(batch) < alive - index * batch)
            survivors, depth = sums
            return survivors - absorbed.sum(dtype=jnp.int32), depth + distance.sum(where=absorbed)

        survivors, depth = jax.lax.fori_loop(0, -(-alive // batch), cross_batch, (alive, depth))
        return survivors, draws + alive, depth

    return jax.lax.fori_loop(0, layers, cross_layer, (jnp.int64(n), jnp.int64(0), jnp.float64(0)))


class Jax(Backend[Slab]):
    runtime = "cuda"
    note = (
        "Threefry-2x32, with a key for each layer and batch. Shapes are static, so each layer's"
        " draws are rounded up to whole batches, and the surplus is ignored. JAX's memory pool"
        " cannot be emptied, so the total time has a warm one."
    )
    outputs = ("tally",)
    own_streams = True

    @property
    def batch(self) -> int:
        """The particles in a batch. Each costs a wait for the GPU, but a large one wastes draws."""
        return min(self.problem.n, max(self.problem.n // 16, BATCH // 4), BATCH)

    def footprint(self) -> int:
        return 2 * self.batch * int(jnp.dtype(self.problem.dtype).itemsize)

    def seed(self) -> None:
        # The work runs where its key is. With the device named, JAX cannot fall back to the CPU.
        self.key = jax.device_put(jax.random.key(self.problem.seed), jax.devices(DEVICE)[0])

    def run(self) -> None:
        slab = self.problem
        medium = slab.layers, slab.opacity, slab.thickness
        self.tally = follow(self.key, slab.n, self.batch, *medium, slab.dtype)

    def download(self) -> Tally:
        return Tally(*jax.device_get(self.tally))

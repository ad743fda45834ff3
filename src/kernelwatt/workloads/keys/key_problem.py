"""The base class of the problems whose input is n keys, and the type of their results."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from kernelwatt.api.problem import Array, Demand, Problem, Verdict, choice_parameter, parameter
from kernelwatt.api.runtime import Runtime
from kernelwatt.runtimes.host import cpu
from kernelwatt.workloads.keys.distributions import DISTRIBUTIONS

CHUNK = 2**22


class ChunkedArrays(NamedTuple):
    """Arrays of equal length that stay on their device, and are read there in chunks."""

    arrays: Sequence[Array]
    device: Runtime
    promises_stability: bool = True

    def chunks(self, overlap: int = 0) -> Iterator[list[Array]]:
        """Yield a list with one view of each array, for one chunk after another.

        With `overlap=1`, every pair of adjacent elements appears together in exactly one chunk.
        """
        for start in range(0, self.arrays[0].shape[0], CHUNK):
            yield [self.device.view(a[start : start + CHUNK + overlap]) for a in self.arrays]

    def at(self, index: int) -> int:
        """Return the element at `index` of the first array."""
        return int(self.device.view(self.arrays[0][index : index + 1])[0])

    def checksum(self) -> int:
        """Return a checksum of the rows (a key and its value) that does not depend on their order.

        Each row is hashed before it is added. In a plain sum, two errors could cancel.
        """
        total = 0
        for keys, *others in self.chunks():
            rows = keys.astype(np.uint64) << np.uint64(32)
            for values in others:
                rows |= values
            for multiplier in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93, 0xA0761D6478BD642F):
                rows ^= rows >> np.uint64(29)
                rows *= np.uint64(multiplier)
            total += int((rows ^ rows >> np.uint64(32)).sum())
        return total % 2**64


@dataclass(frozen=True)
class KeyProblem(Problem):
    """A problem whose input is n unsigned 32-bit keys, drawn from a chosen distribution."""

    unit = "element"
    precisions = ("u32",)
    columns: ClassVar[tuple[str, ...]] = ("keys",)
    """The names of the input arrays. The result has the same number of arrays."""

    distribution: str = choice_parameter("distribution", DISTRIBUTIONS)
    seed: int = parameter(1, 0, 2**63 - 1, "seed of the random keys")

    @property
    def output_bytes(self) -> int:
        return 4 * self.n * len(self.columns)

    def host_bytes(self, where: str) -> int:
        return (16 if where == "opencl" else 6) * self.output_bytes

    @property
    def demand(self) -> Demand:
        """The least that any algorithm needs: one read and one write of each element."""
        return Demand(self.output_bytes, self.output_bytes)

    def miniature(self) -> Self:
        """Return a problem of up to 2^17 keys, as libraries use other kernels for small inputs."""
        return replace(self, n=min(self.n, 2**17))

    @cached_property
    def keys(self) -> Array:
        """The input keys, as a read-only array on the host."""
        needed, free = 2 * self.output_bytes, cpu.available_bytes()
        if needed > free:
            sizes = f"needs {needed / 1e9:.3g} GB on the host, {free / 1e9:.3g} GB are free"
            raise MemoryError(f"too large for memory: making the input {sizes}")
        keys = DISTRIBUTIONS[self.distribution](np.random.default_rng(self.seed), self.n)
        keys.flags.writeable = False  # the check compares results with this array
        return keys

    @property
    def inputs(self) -> dict[str, Array]:
        """The input arrays, by name."""
        return {name: getattr(self, name) for name in self.columns}

    def typed_result(self, result: Array, device: Runtime) -> ChunkedArrays:
        if isinstance(result, ChunkedArrays):
            return result
        arrays = result if isinstance(result, tuple | list) else [result]
        return ChunkedArrays([device.view(array) for array in arrays], device)

    def check(self, result: ChunkedArrays) -> Verdict:
        layouts = [(array.dtype, array.shape) for array in result.arrays]
        if layouts != [(np.uint32, (self.n,))] * len(self.columns):
            found = " and ".join(f"{dtype} of shape {shape}" for dtype, shape in layouts)
            return Verdict({}, [f"the result has the wrong type or shape: {found}"])
        return self.check_values(result)

    @abstractmethod
    def check_values(self, result: ChunkedArrays) -> Verdict:
        """Check the values in a result whose types and shapes `check` has already accepted."""

"""A problem whose input is n keys, and the reading of its result."""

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


class Columns(NamedTuple):
    """Arrays of one length, where they lie."""

    arrays: Sequence[Array]
    device: Runtime
    promises_stability: bool = True

    def chunks(self, overlap: int = 0) -> Iterator[list[Array]]:
        """Views of each. With an overlap of 1, any two neighbours meet in exactly one chunk."""
        for start in range(0, self.arrays[0].shape[0], CHUNK):
            yield [self.device.view(a[start : start + CHUNK + overlap]) for a in self.arrays]

    def at(self, index: int) -> int:
        return int(self.device.view(self.arrays[0][index : index + 1])[0])

    def checksum(self) -> int:
        """Of the rows, in any order. Each is mixed first, or errors could cancel in the sum."""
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
class Keyed(Problem):
    unit = "element"
    precisions = ("u32",)
    columns: ClassVar[tuple[str, ...]] = ("keys",)
    """The names of the input's arrays. The result has as many."""

    distribution: str = choice_parameter("distribution", DISTRIBUTIONS)
    seed: int = parameter(1, 0, 2**63 - 1, "seed of the keys")

    @property
    def output_bytes(self) -> int:
        return 4 * self.n * len(self.columns)

    def host_bytes(self, where: str) -> int:
        return (16 if where == "opencl" else 6) * self.output_bytes

    @property
    def demand(self) -> Demand:
        """No method can do with less than reading and writing each element once."""
        return Demand(self.output_bytes, self.output_bytes)

    def miniature(self) -> Self:
        """Libraries have other kernels for a few thousand keys."""
        return replace(self, n=min(self.n, 2**17))

    @cached_property
    def keys(self) -> Array:
        needed, free = 2 * self.output_bytes, cpu.available_bytes()
        if needed > free:
            sizes = f"needs {needed / 1e9:.3g} GB on the host, {free / 1e9:.3g} GB are free"
            raise MemoryError(f"too large for memory: making the input {sizes}")
        keys = DISTRIBUTIONS[self.distribution](np.random.default_rng(self.seed), self.n)
        keys.flags.writeable = False  # the check trusts it
        return keys

    @property
    def inputs(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in self.columns}

    def typed_result(self, result: Array, device: Runtime) -> Columns:
        if isinstance(result, Columns):
            return result
        arrays = result if isinstance(result, tuple | list) else [result]
        return Columns([device.view(array) for array in arrays], device)

    def check(self, result: Columns) -> Verdict:
        layouts = [(array.dtype, array.shape) for array in result.arrays]
        if layouts != [(np.uint32, (self.n,))] * len(self.columns):
            found = " and ".join(f"{dtype} of shape {shape}" for dtype, shape in layouts)
            return Verdict({}, [f"the result is {found}"])
        return self.judge(result)

    @abstractmethod
    def judge(self, result: Columns) -> Verdict:
        """`check`, for arrays of the right type and size."""

"""What the backends of scan, sort and sort_by_key share."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Array
from kernelwatt.workloads.keys.keyed import Columns, Keyed

ALLOWANCE = 1.1
"""For a library's counters and lists, and for its pool's rounding."""


class OnKeys(Backend[Keyed]):
    """It holds the problem's input under the same names: `keys`, and maybe `values`."""

    copies: ClassVar[float]
    """The memory that it needs, in inputs."""
    keys: Array
    values: Array

    def footprint(self) -> int:
        return int(self.copies * ALLOWANCE * self.problem.output_bytes)

    def empty(self) -> Array:
        return self.device.malloc(self.problem.n, np.uint32)

    def allocate(self) -> None:
        for name in self.problem.columns:
            setattr(self, name, self.empty())

    def upload(self) -> None:
        for name, array in self.problem.inputs.items():
            self.device.copy(getattr(self, name), array)


class Scanner(OnKeys):
    """It writes `sums`, and leaves `keys` alone."""

    outputs = ("sums",)
    must_restore = False
    copies: ClassVar[float] = 2

    def footprint(self) -> int:
        on_host = 0 if self.device.has_own_memory else self.problem.output_bytes
        return super().footprint() + on_host

    def allocate(self) -> None:
        super().allocate()
        self.sums = self.empty()

    def download(self) -> Columns:
        return Columns([self.sums], self.device)


class Sorter(OnKeys):
    """It sorts its input in place, unless it names `outputs`."""

    outputs: ClassVar[tuple[str, ...]] = ()
    largest_n = 2**32 - 1
    copies: ClassVar[float] = 3
    promises_stability: ClassVar[bool] = True

    @cached_property
    def _originals(self) -> dict[str, Array]:
        """On the device, for sampling only: a whole pass makes none."""
        if isinstance(self.keys, np.ndarray):
            return self.problem.inputs
        originals = {name: self.empty() for name in self.problem.columns}
        for name, array in self.problem.inputs.items():
            self.device.copy(originals[name], array)
        return originals

    def restore(self) -> None:
        for name, original in self._originals.items():
            self.device.copy(getattr(self, name), original)

    def download(self) -> Columns:
        arrays = [getattr(self, name) for name in self.outputs or self.problem.columns]
        return Columns(arrays, self.device, self.promises_stability)

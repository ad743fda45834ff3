"""What every backend provides: one method for each phase that it has."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from kernelwatt.api.problem import Demand, Problem
from kernelwatt.api.runtime import Grid, Runtime, is_writable

P = TypeVar("P", bound=Problem)


class Backend(ABC, Generic[P]):
    """One implementation of a workload, alive for one pass from `allocate` to `download`.

    Its memory is freed by dropping the instance. The planner reads `workload`, `runtime` and
    `note` from the source without importing it, so they must be literals.
    """

    workload: ClassVar[str] = ""
    """The one that it solves, if that is not its folder's."""
    runtime: ClassVar[str] = "host"
    note: ClassVar[str] = ""
    """The generator, and any change of accuracy or algorithm. The report shows it."""
    outputs: ClassVar[tuple[str, ...]]
    """The attributes that a run must write. They are poisoned before it."""
    own_streams: ClassVar[bool | None] = None
    """Whether a plugin's run leaves the default stream. By default its source decides."""
    largest_n: ClassVar[int | None] = None
    """What its indices can count, if that is less than a size can be."""
    frees_while_running: ClassVar[bool] = False
    """Then the memory that is held after a run is not its peak, and none is recorded."""

    grid: Grid | None = None
    """The launch geometry, where the backend chooses it."""
    cpu_threads: int = 1

    def __init__(self, problem: P, device: Runtime) -> None:
        self.problem = problem
        self.device = self._own_device = device  # PyTorch's users give `device` another meaning

    def footprint(self) -> int:
        """Bytes of the device's memory that a pass needs, temporaries included."""
        return self.problem.output_bytes

    def demand(self) -> Demand:
        """A backend with another algorithm, or with temporaries in memory, declares its own."""
        return self.problem.demand

    @property
    def must_restore(self) -> bool:
        """Whether a run would do other work without `restore`, as it may if it has an input."""
        return type(self).upload is not Backend.upload

    def allocate(self) -> None:
        """Get the memory, unless `run` does."""

    def seed(self) -> None:
        """Set up the generators."""

    def upload(self) -> None:
        """Copy the input to the device."""

    @abstractmethod
    def run(self) -> None:
        """Do the work, or queue it on the default stream."""

    def restore(self) -> None:
        """Undo what a run changed, so that every sample does the same work. Never timed."""
        self.seed()
        if self.must_restore:
            self.upload()

    def scratch_for_library(self, items: int | None = None) -> Any:
        """As much as the `scratch_bytes` of its built file asks for, by default for n items."""
        size = np.zeros(1, np.int64)
        self.device.call("scratch_bytes", size, items or self.problem.n)
        return self.device.malloc(max(int(size[0]), 1), np.uint8)

    def poison(self) -> None:
        """An output that cannot be overwritten, such as a number, is dropped."""
        for name in (name for name in self.outputs if hasattr(self, name)):
            output = getattr(self, name)
            parts = list(output.values()) if isinstance(output, dict) else output
            arrays = parts if isinstance(parts, tuple | list) else [parts]
            if not all(map(is_writable, arrays)):
                setattr(self, name, None)
                continue
            for array in arrays:
                self._own_device.poison(array)

    def free(self) -> None:
        """Let go of what dropping the instance would not free."""

    def download(self) -> Any:
        """What the problem's check takes. By default the first output, left on the device."""
        output = getattr(self, self.outputs[0])
        return output if isinstance(output, np.ndarray) else self._own_device.view(output)

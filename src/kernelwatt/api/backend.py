"""The base class of all backends."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from kernelwatt.api.problem import Demand, Problem
from kernelwatt.api.runtime import Grid, Runtime, is_writable

P = TypeVar("P", bound=Problem)


class Backend(ABC, Generic[P]):
    """One implementation of a workload, such as its NumPy or its CUDA C version.

    An instance lives for one pass, in which kernelwatt calls `allocate`, `seed`, `upload`, `run`,
    `download` and `free` in that order. To take more samples of the kernel time, it repeats
    `restore`, `poison` and `run`. Only `outputs` and `run` are required. Memory is freed by
    dropping the instance.

    Write `workload`, `runtime` and `note` as string literals, because the planner reads them from
    the source without importing it.

    Args:
        problem: The problem to solve. It is kept as `self.problem`.
        device: The device to run on. It is kept as `self.device`.

    Example:
        class Numpy(Backend):
            outputs = ("y",)

            def allocate(self):
                self.y = np.empty(self.problem.n, self.problem.dtype)

            def run(self):
                np.sqrt(self.problem.x, out=self.y)
    """

    workload: ClassVar[str] = ""
    """The name of the workload that this backend solves. The default is its folder's workload."""
    runtime: ClassVar[str] = "host"
    """Where the backend runs: "host" (the CPU), "cuda", "opencl", "mpi" or "mpi_cuda".

    With MPI, every rank runs every method, and the first rank's answer is checked.
    """
    note: ClassVar[str] = ""
    """A remark for the report: the random generator, and any change of accuracy or algorithm."""
    outputs: ClassVar[tuple[str, ...]]
    """The names of the attributes that `run` must write.

    kernelwatt poisons them (sets every bit) before each run, so a run must zero any output that it
    accumulates into. Leave out an array that a run updates in place, and copy its initial values
    into it in `upload`.
    """
    prepares: ClassVar[str] = ""
    """What the backend rightly computes before its timed runs, such as "an FFT plan".

    Without this declaration, a backend that does much work in `allocate`, `seed`, `upload` or its
    first run is unranked. With it, the report shows the text, and ranks by total time too.
    """
    sources: Any
    """More files that the backend depends on, as in `sources = ["tables/**/*.npy", "../common"]`.

    List files, folders or globs as string literals, relative to the backend's file. An edit to one
    makes its cells stale. An item that starts with `!` excludes files, such as those it writes.
    """
    nvcc_flags: Any
    """More flags for its .cu file, as in `nvcc_flags = ["-DNDEBUG", "-Iinclude", "-lcublas"]`.

    Write them as string literals. Paths are relative to the backend's file. The headers and
    libraries that they lead to count as its sources.
    """
    tunables: Any
    """Settings that leave the answer the same, as in `tunables = {"tile": [16, 8, 32]}`.

    The first value is the default, unless the class sets `tile` itself. The backend reads
    `self.tile`, and its .cu file the macro `TILE`. Write numbers, strings, True or False, and use
    no name from elsewhere in the file.
    """
    restrictions: Any
    """Conditions that a variant must meet, as in `restrictions = ["tile * unroll <= 64"]`.

    They may use the tunables, `n`, `precision` and the problem's parameters.
    """
    own_streams: ClassVar[bool | None] = None
    """Whether a run uses CUDA streams other than the default one.

    If so, it is timed by the host's clock, because the timer's CUDA events only see the default
    stream. With None, kernelwatt looks for the creation of a stream in a plugin's source.
    """
    largest_n: ClassVar[int | None] = None
    """The largest n that the backend's index type can hold, if any. Larger cells are skipped."""
    frees_while_running: ClassVar[bool] = False
    """Whether a run frees memory. If so, its peak memory use is unknown and is not recorded."""

    grid: Grid | None = None
    """The launch geometry for the record, such as a result of `self.device.stride_grid(n)`."""
    cpu_threads: int = 1
    """The number of CPU threads that the backend uses, for the record.

    For a plugin, the default is the number of threads that work during a run. If the study sets
    `threads`, the record has that number instead.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        tunables = vars(cls).get("tunables")
        for name, values in tunables.items() if isinstance(tunables, dict) else ():
            is_set = name in vars(cls) or hasattr(Backend, name)
            if isinstance(values, list | tuple | range) and values and not is_set:
                setattr(cls, name, values[0])

    def __init__(self, problem: P, device: Runtime) -> None:
        self.problem = problem
        # PyTorch code often overwrites `self.device`, so the methods here use a private copy.
        self.device = self._own_device = device

    def footprint(self) -> int:
        """Return the device memory that a pass needs. A cell that would not fit is skipped.

        Returns:
            The number of bytes, including temporaries. The default is the problem's `output_bytes`.
        """
        return self.problem.output_bytes

    def demand(self) -> Demand:
        """Return the memory traffic and arithmetic of one run, for the roofline.

        Override this if the backend uses another algorithm, or keeps temporaries in memory.

        Returns:
            A `Demand`. The default is the problem's.
        """
        return self.problem.demand

    @property
    def must_restore(self) -> bool:
        """Whether `upload` must be repeated before each run, because a run changes its input.

        By default this is true if the backend overrides `upload`. Set `must_restore = False` in the
        class if a run leaves its input unchanged.
        """
        return type(self).upload is not Backend.upload

    def allocate(self) -> None:
        """Allocate the backend's arrays. Leave this out if `run` allocates them."""

    def seed(self) -> None:
        """Initialise the random generators, usually from `self.problem.seed`."""

    def upload(self) -> None:
        """Copy the problem's input to the device. Never change the problem's own arrays."""

    @abstractmethod
    def run(self) -> None:
        """Do the work, or queue it on the default stream. This is what the kernel time measures.

        It must write every attribute in `outputs`. It need not wait for the device.
        """

    def restore(self) -> None:
        """Undo what a run changed, so that every sample does the same work.

        The default calls `seed`, and then `upload` if `must_restore` is true. It is not timed,
        except by the `batch` protocol.
        """
        self.seed()
        if self.must_restore:
            self.upload()

    def scratch_for_library(self, items: int | None = None) -> Any:
        """Allocate the temporary storage that the backend's compiled library asks for.

        Args:
            items: The count to pass to the library's `scratch_bytes` entry point. The default is n.

        Returns:
            A device array of at least one byte.
        """
        size = np.zeros(1, np.int64)
        self.device.call("scratch_bytes", size, items or self.problem.n)
        return self.device.malloc(max(int(size[0]), 1), np.uint8)

    def poison(self) -> None:
        """Overwrite the outputs, so that the check fails unless the next run writes them.

        Arrays get every bit set, which is NaN in a float. An output that cannot be overwritten,
        such as a number or a JAX array, is set to None.
        """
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
        """Release any resource that dropping the instance would not release."""

    def download(self) -> Any:
        """Return the answer for the problem's `check`.

        Returns:
            By default, the first of the `outputs`. It stays on the device if the check can read it
            there.
        """
        output = getattr(self, self.outputs[0])
        return output if isinstance(output, np.ndarray) else self._own_device.view(output)


def variant_of(backend: type[Backend[Any]], values: Mapping[str, Any]) -> type[Backend[Any]]:
    """Return the backend with these values for its tunables.

    It is a subclass, because the backend itself may be the reference that checks the variant.
    """
    members = {**values, "__module__": backend.__module__}
    return type(backend)(backend.__name__, (backend,), members) if values else backend  # type: ignore[misc]

"""The `Backend` that `bench` makes of a function."""

from collections.abc import Callable
from time import perf_counter
from typing import Any, ClassVar, cast

import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.api.errors import BadInput
from kernelwatt.bench import arrays
from kernelwatt.bench.answers import MAX_SEPARATE_NUMBERS
from kernelwatt.bench.code import is_users_module
from kernelwatt.bench.function import Function, with_values
from kernelwatt.bench.problem import FunctionProblem
from kernelwatt.bench.runtime import SharedProcess
from kernelwatt.records.search import Variant


class FunctionBackend(Backend[FunctionProblem]):
    """Copies the arguments to the function's library in `upload`, and calls it in `run`."""

    call: ClassVar[Callable[..., Any]]
    library: ClassVar[str]
    must_restore = True
    """`try_once` clears this if the function leaves its arguments as they are."""
    lazy_type: ClassVar[str] = ""
    """The name of a class of the user's in the answer, which may compute when it is converted."""
    outputs = ("answer",)
    answer: Any = None

    def footprint(self) -> int:
        return arrays.nbytes(self.problem.arguments) + self.problem.output_bytes

    def upload(self) -> None:
        self.arguments: tuple[Any, ...] = ()  # frees the old ones first
        cast(SharedProcess, self.device).wait_for(self)
        on_gpu = self.device.has_own_memory
        self.arguments = tuple(
            arrays.mapped(lambda value: arrays.copied(value, self.library, on_gpu), argument)
            for argument in self.problem.arguments.values()
        )

    def refill(self, problem: FunctionProblem) -> None:
        """Take another problem's arguments, in the same arrays wherever those can hold them."""
        self.problem, earlier = problem, iter(arrays.leaves(self.arguments))
        self.upload()
        self.arguments = arrays.mapped(
            lambda new: arrays.refilled(next(earlier, None), new), self.arguments
        )

    def run(self) -> None:
        self.answer = None  # in a loop of runs, this frees the last answer's memory for the next
        self.answer = type(self).call(*self.arguments)

    def poison(self) -> None:
        """Drop the answer, and poison the memory that this frees."""
        places, self.answer = arrays.Memory.of(self.answer), None
        _ = [place.poisoned(self.device) for place in places]  # all are held until the last is done

    def download(self) -> Any:
        if self.answer is None:
            fix = "return the answer, even if it is an argument that was changed in place"
            raise BadInput(f"it returned None: {fix}")
        return arrays.mapped(_on_host, self.answer)


def _on_host(part: Any) -> Any:
    """Return a part of an answer for the check.

    The check reads a tuple of numbers as one array. But each number in one such as `(x.max(),
    x.argmax())` has its own type, and is an array of its own in the libraries other than NumPy.
    """
    if isinstance(part, tuple) and 0 < len(part) <= MAX_SEPARATE_NUMBERS:
        return tuple(map(np.asarray, part))
    return arrays.to_numpy(part)


def backend_for(function: Function, variant: Variant) -> type[FunctionBackend]:
    """Return a new backend class that calls the function with these values for its tunables."""
    members = {"call": staticmethod(with_values(function, variant)), "library": function.arrays}
    return type("Function", (FunctionBackend,), members)


def try_once(
    backend: type[FunctionBackend], problem: FunctionProblem, device: SharedProcess
) -> float:
    """Call the function once, and adapt its backend and device to what it does.

    Returns:
        The seconds that this took, which include any compiling.

    Raises:
        BadInput: The function works on a GPU, but the CPU's clock would time it.
    """
    start_s, once = perf_counter(), backend(problem, device)
    once.upload()
    once.run()
    parts = arrays.leaves(once.answer)
    device.uses_jax |= any(arrays.library_of(part) == "jax" for part in parts)
    device.synchronize()
    seconds = perf_counter() - start_s
    if not device.has_own_memory and (on_gpu := list(filter(arrays.is_on_gpu, parts))):
        library = arrays.library_of(on_gpu[0]).replace("numba", "cupy")
        fix = f'pass it as kw.Function(f, arrays="{library}")'
        raise BadInput(f"it returns an array on a GPU, but takes arrays on the CPU: {fix}")
    now, before = (arrays.leaves([*own]) for own in (once.arguments, problem.arguments.values()))
    backend.must_restore = len(now) != len(before) or not all(map(arrays.is_unchanged, now, before))
    own = (type(part) for part in parts if not arrays.library_of(part))
    backend.lazy_type = next((kind.__name__ for kind in own if _may_be_lazy(kind)), "")
    return seconds


def _may_be_lazy(kind: type) -> bool:
    converts = hasattr(kind, "__array__") or hasattr(kind, "__getitem__")
    holds_numbers = issubclass(kind, tuple | list | np.ndarray)
    return converts and is_users_module(kind.__module__) and not holds_numbers

"""What every workload states: its parameters, its unit of work and the check of an answer."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from kernelwatt.api.errors import unknown
from kernelwatt.api.runtime import Runtime

Array = Any
"""An array of NumPy, CuPy or Numba."""

_SCALARS = {"f32": np.float32, "f64": np.float64, "u32": np.uint32, "bit": np.uint8}
PRECISIONS = tuple(_SCALARS)


class Parameter(NamedTuple):
    """A number that a study may set. It is whole if its default is an int."""

    default: float
    low: float
    high: float
    meaning: str


class TextParameter(NamedTuple):
    """A word that a study may set, or a file that it may name."""

    default: str | None
    read: Callable[[str], Any]
    """From the word, or the file's text, to the value. It raises BadInput."""
    is_file: bool
    meaning: str


class Verdict(NamedTuple):
    """An answer, and everything that is wrong with it."""

    answer: dict[str, Any]
    faults: list[str]
    picture: Any = None
    """For the record's `picture`."""
    curves: Any = None
    """For the record's `curves`."""


class Demand(NamedTuple):
    """What one run asks of the hardware: the least traffic and arithmetic that its method needs."""

    read_bytes: float = 0
    written_bytes: float = 0
    flops: float = 0
    """A multiply-add is two operations, and a comparison or a logarithm is one."""
    bound_by: str = ""
    """What holds it back, if that is neither memory nor floating-point multiply-adds."""


def parameter(default: float, low: float, high: float, meaning: str) -> Any:
    """Declare a field of a problem as a parameter."""
    return field(default=default, metadata={"parameter": Parameter(default, low, high, meaning)})


def word_parameter(default: str, read: Callable[[str], str], meaning: str) -> Any:
    """`read` gives one spelling for each meaning."""
    declared = TextParameter(default, read, False, meaning)
    return field(default=default, metadata={"parameter": declared})


def choice_parameter(what: str, known: Collection[str]) -> Any:
    """One of some names, in any letter case. The first is the default."""

    def read(text: str) -> str:
        for name in (name for name in known if _plain(name) == _plain(text)):
            return name
        raise unknown(what, text, known)

    return word_parameter(next(iter(known)), read, ", ".join(known))


def _plain(word: str) -> str:
    return "_".join(re.split(r"[\s_-]+", word.strip().casefold()))


def file_parameter(read: Callable[[str], Any], meaning: str) -> Any:
    """The field holds None, or an `InputFile` with what `read` made of its text."""
    return field(default=None, metadata={"parameter": TextParameter(None, read, True, meaning)})


@dataclass(frozen=True)
class Problem(ABC):
    """One instance of a workload. The first line of a subclass's docstring describes it.

    Its `__post_init__` may refuse parameters with BadInput, or `settle` those that a file decides.
    """

    unit: ClassVar[str]
    precisions: ClassVar[tuple[str, ...]] = ("f32", "f64")
    also_unsynchronised: ClassVar[bool] = False
    """Whether a card's passes are timed once more, as a timer that never waits for it would."""

    n: int
    precision: str

    @classmethod
    def parameters(cls) -> dict[str, Parameter | TextParameter]:
        return {f.name: f.metadata["parameter"] for f in fields(cls) if "parameter" in f.metadata}

    def settle(self, **values: object) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def miniature(self) -> Self:
        """A quick problem that needs the same code compiled."""
        return replace(self, n=min(self.n, 1024))

    @property
    def dtype(self) -> Any:
        """NumPy's scalar type for the precision."""
        return _SCALARS[self.precision]

    @property
    def real_bytes(self) -> int:
        return int(np.dtype(self.dtype).itemsize)

    @property
    def work(self) -> int:
        """Units of work in one run."""
        return self.n

    @property
    def output_bytes(self) -> int:
        """The memory that any backend must hold and write, leaving out small constant amounts."""
        return 0

    def host_bytes(self, where: str) -> int:
        """Enough of the host's memory for any backend, with the input and the check.

        `where` is "card" or, for a backend on the CPU, "host" or "opencl".
        """
        return 6 * self.output_bytes

    @property
    def demand(self) -> Demand:
        return Demand(written_bytes=self.output_bytes)

    def typed_result(self, result: Any, device: Runtime) -> Any:
        """What `check` takes, from the plain arrays and numbers that a plugin's backend returns."""
        return result

    @abstractmethod
    def check(self, result: Any) -> Verdict:
        """Judge what a backend's `download` returned."""


@dataclass(frozen=True)
class MonteCarlo(Problem):
    """A problem that draws random numbers."""

    seed: int = parameter(1, 0, 2**63 - 1, "seed of the generators")

"""The interface of the modules that each make one kind of measurement."""

from importlib import import_module
from typing import Any, NamedTuple, Protocol, cast

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Problem
from kernelwatt.measure.job import Job
from kernelwatt.records.kinds import RecordKind
from kernelwatt.records.schema import Outcome
from kernelwatt.runtimes.base import TimedRuntime
from kernelwatt.runtimes.device import Device
from kernelwatt.runtimes.platform import Platform


class Placement(NamedTuple):
    """Where and how a cell would run, from which a measurement can tell if it is possible."""

    protocol: str
    platform: Platform
    device: Device
    uses_mpi: bool
    uses_several_nodes: bool


class Measurement(Protocol):
    """What the module for a kind of measurement provides: `timing`, `energy` or `profile`."""

    def skip_reason(self, placement: Placement) -> str:
        """Return why a cell cannot be measured in this way, or ""."""

    def run(
        self,
        job: Job,
        backend: type[Backend[Any]],
        problem: Problem,
        device: TimedRuntime,
        import_s: float,
    ) -> Outcome:
        """Check the backend's answer and measure it. `import_s` is how long it took to import."""


def measurement_for(kind: RecordKind) -> Measurement:
    """Return the module that measures records of this kind."""
    return cast(Measurement, import_module(f"{__package__}.{kind.result}"))

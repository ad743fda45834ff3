"""What a study needs to know about a workload and its backends, be they Python or programs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property

from kernelwatt.api.problem import Problem
from kernelwatt.catalog.tunables import Space
from kernelwatt.runtimes import devices, registry
from kernelwatt.runtimes.device import Device, DeviceKind
from kernelwatt.runtimes.platform import Platform


class BackendEntry(ABC):
    """One backend, as far as it can be known without running it."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The name that a study uses."""

    @property
    @abstractmethod
    def runtime(self) -> str:
        """The `runtime` that it declares, such as "cuda" or "mpi"."""

    @property
    @abstractmethod
    def note(self) -> str:
        """The `note` that it declares for the report."""

    @property
    @abstractmethod
    def is_threaded(self) -> bool:
        """Whether the backend is a single process that may use all cores."""

    @property
    @abstractmethod
    def space(self) -> Space:
        """The tunables and the restrictions that it declares."""

    def declared_space(self) -> Space:
        """Return `space`, but raise BadInput for a mistake in it instead of ignoring it."""
        return self.space

    @cached_property
    def platform(self) -> Platform:
        """The platform on which the backend's process, or each of its MPI ranks, runs."""
        return registry.by_runtime()[self.runtime]

    @property
    def has_ranks(self) -> bool:
        """Whether it uses MPI."""
        return self.runtime == self.platform.mpi_runtime

    @property
    def device_kinds(self) -> tuple[DeviceKind, ...]:
        """The kinds of device that it can run on."""
        return self.platform.device_kinds

    @property
    def devices(self) -> list[Device]:
        """The local devices of those kinds."""
        return [d for kind in self.device_kinds for d in devices.select(kind, [self.platform])]


class WorkloadEntry(ABC):
    """A problem, and the backends that solve it."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The name that a study uses."""

    @property
    @abstractmethod
    def problem(self) -> type[Problem]:
        """Its problem class."""

    @property
    @abstractmethod
    def backends(self) -> Mapping[str, BackendEntry]:
        """Its backends by name."""

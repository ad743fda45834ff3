"""One measurement that a study asks for."""

from dataclasses import dataclass

from kernelwatt.api.problem import Problem
from kernelwatt.catalog.entries import BackendEntry, WorkloadEntry
from kernelwatt.catalog.environment import environment
from kernelwatt.config.experiment import BUDGET_S, TIMEOUT_S
from kernelwatt.config.parsers import MOST_RANKS
from kernelwatt.measure.profilers import finding
from kernelwatt.runtimes import devices
from kernelwatt.runtimes.devices import Device
from kernelwatt.runtimes.mpi import launcher as mpi
from kernelwatt.workloads.common.generator_choice import OFFERED_BY, GeneratorChoice

RANK_BYTES = {"cpu": 250 * 10**6, "gpu": 10**9}
"""The host's memory for one rank's Python and libraries."""


@dataclass(frozen=True)
class Cell:
    workload: WorkloadEntry
    backend: BackendEntry
    problem: Problem
    device: Device
    protocol: str = "adaptive"
    """For a profile, the tool's name."""
    budget_s: float = BUDGET_S
    timeout_s: float | None = TIMEOUT_S
    max_n: int | None = None
    kind: str = "cell"
    interval_s: float | None = None
    """Between two polls of the power."""
    ranks: int = 1
    nodes: int = 1
    repeat: int = 1

    @property
    def cards(self) -> list[str]:
        """The UUIDs of those that its ranks take in turn. On several nodes, each finds its own."""
        return self.device.uuids[: self.ranks] if self.nodes == 1 else []

    @property
    def choices(self) -> list[str]:
        """The cards of which any one will do, while others are busy; none if it must run alone.

        Cards of one model differ in power, so all of a model's energy is read from its first.
        """
        if self.kind != "cell" or self.device.kind == "cpu" or self.backend.has_ranks:
            return []
        return self.device.uuids or [self.device.name]

    @property
    def launcher(self) -> mpi.Launcher | None:
        return mpi.find() if self.backend.has_ranks and not self.device.is_away else None

    @property
    def profiler(self) -> finding.Tool | None:
        is_wanted = self.kind == "profile" and not self.device.is_away
        return finding.find(self.protocol) if is_wanted else None

    @property
    def skip_reason(self) -> str:
        """Why it is skipped, where that is known without starting it."""
        if skip_reason := self._generator_skip_reason():
            return skip_reason
        if skip_reason := environment(self.backend, self.device).skip_reason:
            return skip_reason
        if self.max_n is not None and self.problem.n > self.max_n:
            return f"n is above its max_n of {self.max_n}"
        needed, present = self.problem.output_bytes / 1e9, self.device.memory_bytes / 1e9
        if needed > present > 0:
            return f"too large for memory: needs {needed:.3g} GB, the device has {present:.3g} GB"
        return self._ranks_skip_reason() or self._instrument_skip_reason()

    def _generator_skip_reason(self) -> str:
        named = self.problem.generator if isinstance(self.problem, GeneratorChoice) else None
        if not named or (self.backend.name in OFFERED_BY and not self.backend.plugins):
            return ""
        return f"it has only its own generator: {named} is for {' and '.join(OFFERED_BY)}"

    def _ranks_skip_reason(self) -> str:
        if (pool := self.device.pool) and self.nodes > pool.max_nodes:
            return f"{self.ranks} ranks need {self.nodes} nodes, and max_nodes is {pool.max_nodes}"
        needed, present = self.ranks * RANK_BYTES[self.device.kind], devices.host().memory_bytes
        if self.launcher and self.launcher.is_local and self.nodes == 1 and needed > present:
            sizes = f"need about {needed / 1e9:.3g} GB, the host has {present / 1e9:.3g} GB"
            return f"too large for memory: {self.ranks} ranks {sizes}"
        return f"more than {MOST_RANKS:,} ranks" if self.ranks > MOST_RANKS else ""

    def _instrument_skip_reason(self) -> str:
        match self.kind, self.device.kind:
            case "energy", _ if not self.device.cuda:
                return "no meter: energy is read only from NVIDIA cards"
            case "energy", _ if self.device.uuid.startswith("MIG-"):
                return "no meter: a MIG slice has none of its own; use a whole card"
            case "energy", _ if (
                self.cards[1:] or self.nodes > 1 or (self.device.pool and self.ranks > 1)
            ):
                return "no meter: one card is read, and these ranks use several"
            case "profile", "gpu" if self.backend.has_ranks:
                return f"{self.protocol} is not run on MPI ranks: profile the kernel's own backend"
            case "profile", _ if self.backend.platform == "opencl":
                return f"{self.protocol} profiles CUDA, and this backend runs on OpenCL"
            case "profile", "cpu":
                return f"{self.protocol} profiles CUDA, and this backend runs on the CPU"
            case "profile", _ if not self.device.is_away:
                return finding.skip_reason(self.protocol, self.device.architecture)
        return ""

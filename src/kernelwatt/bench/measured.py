"""One function of a call of `bench`, and the measurements that can be taken of it."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from copy import copy
from typing import NamedTuple

from kernelwatt.api.errors import BadInput
from kernelwatt.bench import process
from kernelwatt.bench.audit import PROBES, FunctionCell, State
from kernelwatt.bench.backend import FunctionBackend, backend_for, try_once
from kernelwatt.bench.code import CACHED_FUNCTION, Code
from kernelwatt.bench.devices import Devices, keeping_precision
from kernelwatt.bench.function import Function, space_of, with_values
from kernelwatt.bench.problem import FunctionProblem
from kernelwatt.bench.runtime import SharedProcess
from kernelwatt.measure import energy, timing
from kernelwatt.measure.audit import probes, remembered
from kernelwatt.measure.audit.cell import TimedCell
from kernelwatt.measure.power.meter import Meter
from kernelwatt.measure.tuning.trial import Trials, is_usable
from kernelwatt.records.schema import Outcome, Protocol
from kernelwatt.records.search import Variant
from kernelwatt.runtimes import registry
from kernelwatt.runtimes.host.threads import limited_to

_STREAM_NAMES = {"Stream", "ExternalStream", "stream"}
_COPIES_ARE_TIMED = (
    "needs a new copy of its arguments for each call, which the protocol batch times too:"
    " use another protocol"
)


class _Ready(NamedTuple):
    """A function that has been called once."""

    backend: type[FunctionBackend]
    device: SharedProcess
    compile_s: float


class MeasuredFunction:
    """A named function on its device. Make it before the function's first call."""

    def __init__(self, name: str, function: Function, devices: Devices) -> None:
        self.name, self.function, self._devices = name, function, devices
        self.device = devices.of[function.arrays]
        self.space = space_of(function)
        self.variant = self.space.default
        self.code = Code(with_values(function, self.variant))
        self._state = State(function.f)

    def with_tunables(self, values: Variant) -> "MeasuredFunction":
        """Return the same function with these values in place of its defaults."""
        if (variant := self.space.default | values) == self.variant:
            return self
        changed = copy(self)
        changed.variant = variant
        return changed

    def answer(self, problem: FunctionProblem) -> object:
        """Call the function once, as the reference, and return its answer on the host."""
        if self.device.absent:
            raise BadInput(self.device.absent)
        library = self.function.arrays
        # The audit calls the reference while another function has the GPU's runtime.
        device = self._devices.gpu() if self.device.kind == "gpu" else self._devices.open(library)
        allowed = self.space.variants(problem.variables)
        with keeping_precision(library, problem.precision):
            # The default comes first, unless a restriction rules it out.
            once = backend_for(self.function, next(allowed, self.variant))(problem, device)
            once.upload()
            once.run()
            device.synchronize()
            return once.download()

    def time(
        self, problem: FunctionProblem, protocol: Protocol, threads: int | None, timeout_s: float
    ) -> Outcome:
        """Check, time and audit the function."""
        if (
            isinstance(self.function.f, CACHED_FUNCTION)
            and self.function.f.cache_info().maxsize != 0
        ):
            fix = "measure the function without it, which is its `__wrapped__`"
            return Outcome(
                status="wrong", reason=f"it takes its answer from a functools cache: {fix}"
            )
        timed: list[TimedCell] = []
        with ExitStack() as context:
            with process.time_limit(timeout_s):
                backend, device, compile_s = context.enter_context(self._ready(problem, threads))
                outcome = timing.measure(
                    backend, problem, device, protocol, 0, timed.append, compile_s
                )
            if "timing" in outcome:
                del outcome["timing"]["phases_s"]["import"]  # the user did that
                outcome["usage"]["cpu_threads"] = threads or outcome["usage"]["cpu_threads"]
            if timed:
                cell = FunctionCell(**vars(timed[0]), state=self._state)
                cell.last.lazy_answer = cell.last.lazy_answer or backend.lazy_type
                outcome = _audited(outcome, cell)
            if "timing" in outcome and protocol["name"] == "batch" and backend.must_restore:
                outcome["unranked"] = [*outcome.get("unranked", ()), _COPIES_ARE_TIMED]
            return {**outcome, "provenance": {"hardware": device.describe()}}

    def try_quickly(
        self, trials: Trials, problem: FunctionProblem, threads: int | None, timeout_s: float
    ) -> Outcome:
        """Check and time the function for a search. The outcome's `trials` hold the result."""
        with process.time_limit(timeout_s), self._ready(problem, threads) as (backend, device, _):
            return Outcome(
                status="ok", reason="", trials=[trials.run(self.variant, backend, device)]
            )

    @property
    def has_lost_gpu(self) -> bool:
        """Whether an error such as an illegal address has ruined this process's CUDA context."""
        return self.device.kind == "gpu" and not is_usable(self._devices.gpu())

    def meter(
        self, problem: FunctionProblem, protocol: Protocol, threads: int | None, timeout_s: float
    ) -> Outcome:
        """Check the function, and measure its energy."""
        is_gpu = self.device.kind == "gpu"
        monitor = registry.platforms()[self.device.platform].monitor_module if is_gpu else ""
        with (
            closing(Meter(monitor, self.device.uuid)) as meter,  # it must not be pinned
            process.time_limit(timeout_s),
            self._ready(problem, threads) as (backend, device, _),
        ):
            outcome = energy.measure(backend, problem, device, protocol, meter)
            return {**outcome, "provenance": {"hardware": device.describe()}}

    @contextmanager
    def _ready(self, problem: FunctionProblem, threads: int | None) -> Iterator[_Ready]:
        """Call the function once, which also loads its libraries, and then limit their threads."""
        library, backend = self.function.arrays, backend_for(self.function, self.variant)
        device = self._devices.open(library, bool(self.code.names & _STREAM_NAMES))
        with ExitStack() as context:
            context.enter_context(keeping_precision(library, problem.precision))
            device.empty_pools()
            compile_s = try_once(backend, problem, device)
            device.empty_pools()
            if threads:
                context.enter_context(limited_to(threads))
            yield _Ready(backend, device, compile_s)


def _audited(outcome: Outcome, cell: FunctionCell) -> Outcome:
    with suppress(process.Timeout), process.time_limit(probes.time_limit_s(cell)):
        audited = probes.audited(outcome, cell, PROBES)
        if doubts := audited.get("unranked"):
            audited["unranked"] = list(map(_for_a_function, doubts))
        return audited
    return probes.unaudited(outcome, cell)


def _for_a_function(doubt: str) -> str:
    """Replace advice that only a plugin's backend could follow."""
    cause, _, fix = doubt.rpartition(": ")
    return f"{cause}: {remembered.FIX}" if "`prepares`" in fix else doubt

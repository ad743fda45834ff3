"""Measure command lines that belong to no study, in the user's own folder and environment."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from time import monotonic
from typing import Any, NamedTuple

from kernelwatt.measure import energy, harness, sampling
from kernelwatt.measure.power import settings
from kernelwatt.measure.power.meter import Meter
from kernelwatt.measure.programs import energy as program_energy
from kernelwatt.measure.programs import timing
from kernelwatt.measure.programs.gpus import Gpus
from kernelwatt.measure.programs.program import Program, RunFailed
from kernelwatt.records import formats
from kernelwatt.records.kinds import CELL, ENERGY, RecordKind
from kernelwatt.records.schema import Outcome, Protocol, Record
from kernelwatt.runtimes import devices, registry
from kernelwatt.runtimes.device import Device

MIN_BUDGET_S, MAX_BUDGET_S, BUDGET_RUNS = 3, 60, 8
"""By default, a command's budget is the time of this many runs, within these limits."""


class Result(NamedTuple):
    """What was measured of one command."""

    cell: Record
    energy: Record | None = None
    """Its energy record, which may be a skipped one, or None if the command failed."""
    peaks: timing.Peaks = timing.Peaks([], [], [])


def measure(
    commands: Sequence[tuple[str, list[str]]], budget_s: float | None, timeout_s: float | None
) -> list[Result]:
    """Time commands in turns, and then meter each. One that fails costs the others nothing.

    Args:
        commands: Each command's name and words.
        budget_s: How long to sample each command for, or None to choose by its first run.
        timeout_s: The limit for one run, or None.
    """
    models = [gpu for gpu in devices.gpus() if not gpu.absent]
    monitor_module = registry.platforms()[models[0].platform].monitor_module if models else ""
    gpus = Gpus(monitor_module, [uuid for model in models for uuid in model.uuids])
    subjects = [_Command(name, words, timeout_s) for name, words in commands]

    def unfailed() -> list[_Command]:
        return [command for command in subjects if not command.failure]

    for command in subjects:
        command.start(gpus, models, budget_s)
    sampled = unfailed()
    samples = sampling.interleaved(
        [command.program.subject()._replace(run=command.run) for command in sampled],
        [command.budget_s for command in sampled],
        drop_on=(RunFailed,),
    )
    for index, own in samples.items():
        sampled[index].finish_timing(own)
    for command in unfailed():
        command.meter(monitor_module)
    return [command.result() for command in subjects]


class _Command:
    """One command on its way through the measurement."""

    def __init__(self, name: str, words: list[str], timeout_s: float | None) -> None:
        self._name, self._device = name, devices.host()
        self.program = Program(words, timeout_name="--timeout")
        self.program.deadline = lambda: timeout_s and monotonic() + timeout_s
        self.budget_s: float = MIN_BUDGET_S
        self.failure: RunFailed | None = None
        self._peaks = timing.Peaks([], [], [])

    def start(self, gpus: Gpus, models: list[Device], budget_s: float | None) -> None:
        """Do the first runs, which show the command's memory, its device and its budget."""
        with suppress(RunFailed), self._noting_failure():
            self._peaks = timing.first_runs(self.program, gpus)
            wanted_s = BUDGET_RUNS * self.program.process_s[-1]
            self.budget_s = budget_s or min(max(wanted_s, MIN_BUDGET_S), MAX_BUDGET_S)
            used = (model for model in models if set(model.uuids) & set(self._peaks.gpus))
            self._device = next(used, self._device)

    def run(self) -> None:
        with self._noting_failure():
            self.program.run()

    def finish_timing(self, samples: sampling.Samples) -> None:
        outcome = timing.outcome(self.program, samples)
        outcome["usage"] = self._peaks.usage(devices.host().cores)
        self._cell = self._record(CELL, self.budget_s, outcome)

    def meter(self, monitor_module: str) -> None:
        """Measure the energy of the host, and of the GPUs on which the command took memory."""
        outcome = Outcome(status="skipped", reason=energy.missing_meter(self._device))
        if not outcome["reason"]:
            used = self._peaks.gpus
            meter = Meter(monitor_module, *used) if used else Meter("", "")
            with suppress(RunFailed), self._noting_failure():
                protocol = _protocol(ENERGY, settings.WINDOW_S)
                outcome = program_energy.measure(self.program, 1, protocol, meter)
        self._energy = self._record(ENERGY, settings.WINDOW_S, outcome)

    def result(self) -> Result:
        if failure := self.failure:
            outcome = Outcome(status=failure.status, reason=failure.reason)
            return Result(self._record(CELL, self.budget_s, outcome))
        return Result(self._cell, self._energy, self._peaks)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except RunFailed as failure:
            self.failure = failure
            raise

    def _record(self, kind: RecordKind, budget_s: float, outcome: Outcome) -> Record:
        fields: Any = {
            "kind": kind.name,
            "device": self._device.name,
            "device_kind": self._device.kind,
            "workload": "command",
            "backend": self._name,
            "precision": "native",
            "n": 1,
            "params": {},
            "ranks": 1,
            "repeat": 1,
            "protocol": _protocol(kind, budget_s),
            "source_hash": "",
            "environment_hash": "",
            "unit": "run",
            "work": 1,
            "output_bytes": 0,
            "note": "",
            "measured_at": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "provenance": {"program": {"command": list(self.program.words)}},
            **({"unchecked": True} if outcome["status"] == "ok" else {}),
        }
        return formats.stamped(fields | outcome)


def _protocol(kind: RecordKind, budget_s: float) -> Protocol:
    return Protocol(name=kind.protocols[0], version=harness.VERSION, budget_s=budget_s)

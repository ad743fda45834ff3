"""The process of a program's cell. It reads a job from a file and writes the outcome to another."""

import hashlib
import json
import os
import signal
import sys
import time
import traceback
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from kernelwatt import logs
from kernelwatt.measure import sampling
from kernelwatt.measure.job import Job
from kernelwatt.measure.programs import answers, timing
from kernelwatt.measure.programs.cell import ProgramCell, locale_for
from kernelwatt.measure.programs.gpus import Gpus
from kernelwatt.measure.programs.program import RunFailed
from kernelwatt.records.files import write_atomically
from kernelwatt.records.kinds import ENERGY, PROFILE
from kernelwatt.records.schema import Outcome, Provenance
from kernelwatt.runtimes import registry
from kernelwatt.runtimes.host.runtime import HostRuntime

MARGIN_S, MAX_MARGIN_SHARE = 1.5, 0.25
"""A run is stopped this long before the worker's timeout, so that its output can be reported."""


def measure(job: Job, deadline_s: float | None = None) -> Outcome:
    """Check and measure the job's program. A run is stopped at the monotonic `deadline_s`."""
    provenance: Provenance = {**job["record"].get("provenance", {})}
    try:
        with ExitStack() as stack:
            cell = ProgramCell(job, deadline_s, stack)
            platform = registry.platforms().get(job["target"]["device_platform"])
            gpus = Gpus(platform.monitor_module if platform else "", cell.gpus)
            provenance |= _provenance(job, cell, gpus)
            cell.prepare_check()
            outcome = _measure(job, cell, gpus)
            answer = cell.program.answer
    except RunFailed as failure:
        for name, tail in failure.tails.items():
            print(f"The end of the program's {name}:\n{tail}", file=sys.stderr)
        outcome, answer = Outcome(status=failure.status, reason=failure.reason), failure.answer
    check = job["program"]["check"]
    if answer:
        outcome["answer"] = {name: answers.recorded(text) for name, text in answer.items()}
        if check and check["reference"]:
            outcome["answer"]["reference_backend"] = check["reference"]["backend"]
    if not check and outcome["status"] == "ok":
        outcome["unchecked"] = True
    return {**outcome, "provenance": provenance}


def _measure(job: Job, cell: ProgramCell, gpus: Gpus) -> Outcome:
    if not job["timed"] or PROFILE.matches(job["record"]):
        run = cell.program.run()
        if cell.program.under:  # the worker looks there for the profiler's complaints
            print(run.stderr.tail, file=sys.stderr)
        return Outcome(status="ok", reason="")
    if ENERGY.matches(job["record"]):
        return _meter(job, cell)
    return _time(job, cell, gpus)


def _meter(job: Job, cell: ProgramCell) -> Outcome:
    from kernelwatt.measure.energy import meter_for  # imported late: most cells are not metered
    from kernelwatt.measure.programs import energy

    record = job["record"]
    timing.first_runs(cell.program, Gpus())
    outcome = energy.measure(cell.program, record["work"], record["protocol"], meter_for(job))
    if cell.ranks and "energy" in outcome:
        outcome["mpi"] = cell.ranks.summary(job, len(cell.gpus))
    return outcome


def _time(job: Job, cell: ProgramCell, gpus: Gpus) -> Outcome:
    record, program = job["record"], cell.program
    protocol = record["protocol"]
    device: Any = gpus or HostRuntime()
    peaks = timing.first_runs(program, gpus)
    before = device.conditions()
    samples = sampling.PROTOCOLS[protocol["name"]](program.subject(), protocol["budget_s"])
    outcome = timing.outcome(program, samples, protocol["name"] == "batch")
    outcome["conditions"] = [before, device.conditions()]
    outcome["usage"] = peaks.usage(record["ranks"] * (record.get("threads") or _cores(job)))
    if cell.ranks:
        is_on_gpu = record["device_kind"] == "gpu"
        gpu_count = (len(cell.gpus) or record["ranks"]) if is_on_gpu else 0
        outcome["mpi"] = cell.ranks.summary(job, gpu_count)
        if not cell.ranks.are_descendants(job):
            outcome["usage"]["peak_host_bytes"] = None
        if outcome["mpi"]["hosts"] > 1:
            outcome["usage"]["peak_device_bytes"] = None
    return outcome


def _cores(job: Job) -> int:
    """Return how many threads the program was allowed. How many it used cannot be known."""
    stated = job["program"]["command"]["env"].get("OMP_NUM_THREADS", "")
    if stated.isdecimal() and int(stated):
        return int(stated)
    return job["cores"] if job["record"]["device_kind"] == "cpu" else 1


def _provenance(job: Job, cell: ProgramCell, gpus: Gpus) -> Provenance:
    """Return what only this process can know about the program and the machine."""
    record = job["record"]
    program = record.get("provenance", {}).get("program", {}).copy()
    program["env"] = locale_for(job["program"]["command"]) | program.get("env", {})
    with suppress(PermissionError), cell.executable.open("rb") as file:
        program["executable_sha256"] = hashlib.file_digest(file, "sha256").hexdigest()
    hardware: Any = {"name": record["device"], **({"driver": gpus.driver()} if gpus else {})}
    if record["device_kind"] == "cpu":
        hardware = HostRuntime().describe()
    found = Provenance(program=program, hardware=hardware)
    if uuid := job["target"]["uuid"]:
        found["card"] = hashlib.sha256(uuid.encode()).hexdigest()[:6]
    return found


def _deadline_s(timeout_s: float | None) -> float | None:
    """Return when to stop a run. The worker's clock started before this process's imports."""
    if timeout_s is None:
        return None
    start_ticks = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[19])
    age_s = time.clock_gettime(time.CLOCK_BOOTTIME) - start_ticks / os.sysconf("SC_CLK_TCK")
    if not (start_ticks and 0 <= age_s < timeout_s):  # some sandboxes do not keep the start time
        age_s = time.process_time()
    return time.monotonic() - age_s + timeout_s - min(MARGIN_S, MAX_MARGIN_SHARE * timeout_s)


def main(job_file: Path, outcome_file: Path) -> None:
    """Run the job in `job_file`, and write its outcome to `outcome_file` even if it fails."""
    logs.configure()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # delete the copy
    job: Job = json.loads(job_file.read_text())
    try:
        outcome = measure(job, _deadline_s(job["timeout_s"]))
    except Exception as error:
        traceback.print_exc()
        outcome = Outcome(status="failed", reason=f"{type(error).__name__}: {error}")
    write_atomically(outcome_file, json.dumps(outcome, allow_nan=False).encode())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

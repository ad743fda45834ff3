"""The process of one cell. It reads a job from one JSON file and writes the outcome to another."""

import faulthandler
import gc
import hashlib
import json
import os
import sys
import traceback
from functools import partial
from importlib import import_module
from pathlib import Path
from time import perf_counter
from typing import Any

from kernelwatt import logs
from kernelwatt.api.backend import Backend, variant_of
from kernelwatt.api.errors import BadInput, describe_plugin_error
from kernelwatt.catalog import params, validation
from kernelwatt.measure import plugins, preloading, timing
from kernelwatt.measure.audit import probes
from kernelwatt.measure.audit.cell import TimedCell
from kernelwatt.measure.job import Job
from kernelwatt.measure.measurement import measurement_for
from kernelwatt.measure.outcomes import is_out_of_memory
from kernelwatt.records.files import write_atomically
from kernelwatt.records.kinds import CELL, KINDS
from kernelwatt.records.schema import Outcome
from kernelwatt.runtimes import registry
from kernelwatt.runtimes.base import TimedRuntime
from kernelwatt.runtimes.plugin_runtime import for_plugins


def open_device(job: Job) -> TimedRuntime:
    """Import the runtime of the job's platform, and open the job's device with it."""
    platform = registry.platforms()[job["target"]["platform"]]
    runtime = import_module(platform.runtime_module).RUNTIME
    if job.get("needs_plugin_runtime"):
        runtime = for_plugins(runtime)
    library = Path(job["build"]["library"]) if job["build"] else None
    device: TimedRuntime = runtime(job["target"], library)
    return device


def load_shipped(job: Job, device: TimedRuntime) -> type[Backend[Any]]:
    """Import a shipped backend, and choose the host's clock if it declares its own streams."""
    backend = validation.load_backend(job["backend_module"])
    if backend.own_streams and device.has_own_memory:
        device.by_host_clock = True
    return backend


def load(job: Job) -> tuple[Any, TimedRuntime]:
    """Return the job's backend class and its open device."""
    gc.disable()  # imports leave no garbage, and searching for it slows them down
    device = open_device(job)
    backend = plugins.load(job, device) if job["plugin"] else load_shipped(job, device)
    gc.freeze()
    gc.enable()
    name = device.describe()["name"]
    # A target with an `address` (OpenCL's) identifies the device exactly, and the runtime may know
    # that device by another name. So names are compared only for other targets.
    if name != job["record"]["device"] and not job["target"]["address"]:
        raise RuntimeError(f"the job landed on {name}, not on {job['record']['device']}")
    return variant_of(backend, job["record"].get("tunables", {})), device


def run_job(
    job: Job, backend: Any, device: TimedRuntime, import_s: float, outcome_file: Path
) -> None:
    """Measure the job's cell, or only check it if the job is not timed, and write its outcome.

    A timed cell's outcome is written before its audit too. The audit gives the backend inputs that
    no study asked for, so a crash or a hang on one of them must not cost the measurement.
    """
    record = job["record"]
    problem_class = validation.load_problem(job["problem_module"])
    problem = params.problem_of(problem_class, record, job["inputs"])
    subject, to_audit = (backend, problem, device), list[TimedCell]()
    if not job["timed"]:
        measure = partial(timing.solve, *subject, job.get("save", ""))
    elif CELL.matches(record):
        measure = partial(timing.measure, *subject, record["protocol"], import_s, to_audit.append)
    else:
        measure = partial(measurement_for(KINDS[record["kind"]]).run, job, *subject, import_s)
    outcome = plugins.guarded(job, *subject, measure) if job["plugin"] else measure()
    found: Any = {"hardware": device.describe(), "interpreter": " ".join(sys.version.split())}
    if uuid := job["target"]["uuid"]:  # enough to tell the GPUs of one model apart
        found["card"] = hashlib.sha256(uuid.encode()).hexdigest()[:6]

    def write(outcome: Outcome) -> None:
        text = json.dumps({**outcome, "provenance": record["provenance"] | found}, allow_nan=False)
        write_atomically(outcome_file, text.encode())

    if to_audit and outcome["status"] != "wrong":
        [cell] = to_audit
        write(probes.unaudited(outcome, cell))
        faulthandler.dump_traceback_later(probes.time_limit_s(cell), exit=True)
        outcome = probes.audited(outcome, cell)
        faulthandler.cancel_dump_traceback_later()
    write(outcome)


def failure(error: Exception, job: Job | None = None) -> str:
    """Return the outcome of an exception as JSON. Running out of memory skips the cell."""
    reason = f"{type(error).__name__}: {error}"
    if is_out_of_memory(error):
        return json.dumps({"status": "skipped", "reason": reason})
    if isinstance(error, BadInput):
        reason = str(error)
    elif job and job["plugin"]:
        reason = f"{job['plugin']['place']}: {reason}"
    return json.dumps({"status": "failed", "reason": describe_plugin_error(error) or reason})


def main(job_file: Path, outcome_file: Path) -> None:
    """Run the job in `job_file`, and write its outcome to `outcome_file` even if it fails."""
    logs.configure()
    job = json.loads(job_file.read_text())
    try:
        start = perf_counter() - preloading.import_s  # the imports are a phase of the record
        backend, device = load(job)
        run_job(job, backend, device, perf_counter() - start, outcome_file)
    except Exception as error:
        traceback.print_exc()
        outcome_file.write_text(failure(error, job))
    sys.stdout.flush()
    if not job["profiler"]:  # a profiler may finish its report only on an orderly exit
        os._exit(0)  # unloading CUDA and LLVM properly takes longer than a small cell


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

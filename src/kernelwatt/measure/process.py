"""A cell's own process: it reads a job from one JSON file, and writes the outcome to another."""

import gc
import hashlib
import json
import os
import re
import sys
import traceback
from contextlib import closing
from pathlib import Path
from time import perf_counter
from typing import Any

from kernelwatt.api.errors import BadInput, blame
from kernelwatt.api.runtime import Runtime
from kernelwatt.measure.job import Job
from kernelwatt.records.schema import Outcome

# As NumPy, CUDA, Numba, OpenCL, Boost and C++ put it.
_OUT_OF_MEMORY = re.compile(
    r"MemoryError|out.of.(host.)?memory|mem(ory)?.object.allocation.failure|invalid.buffer.size"
    r"|bad_alloc",
    re.IGNORECASE,
)


def load(job: Job) -> tuple[Any, Runtime]:
    """The backend's class, and its device."""
    gc.disable()  # imports leave no garbage, and looking for it slows them
    from kernelwatt.api.backend import Backend
    from kernelwatt.catalog.entries import class_in
    from kernelwatt.measure import plugins

    device = open_device(job)
    backend = (
        plugins.load(job, device) if job["guest"] else class_in(job["backend_module"], Backend)
    )
    gc.freeze()
    gc.enable()
    name = device.describe()["name"]
    if name != job["record"]["device"] and not job["listing"]:  # a listing is matched whole
        raise RuntimeError(f"the job landed on {name}, not on {job['record']['device']}")
    return backend, device


def carry_out(job: Job, backend: Any, device: Runtime, import_s: float) -> Outcome:
    from kernelwatt.api.problem import Problem
    from kernelwatt.catalog import params
    from kernelwatt.catalog.entries import class_in
    from kernelwatt.measure import energy, plugins, profile, timing
    from kernelwatt.measure.power.meter import Meter

    record = job["record"]
    kind = plugins.own_problem(job) or class_in(job["problem_module"], Problem)
    problem = params.problem_of(kind, record, job["inputs"])

    def by_protocol() -> Outcome:
        if not job["timed"]:
            return timing.solve(backend, problem, device)
        if record["kind"] == "energy":
            with closing(Meter(job["uuid"])) as meter:
                return energy.measure(backend, problem, device, record["protocol"], meter)
        if record["kind"] == "profile":
            return profile.profile(backend, problem, device, record["protocol"]["name"])
        return timing.measure(backend, problem, device, record["protocol"], import_s)

    if job["guest"]:
        outcome = plugins.watched(job, backend, problem, device, by_protocol)
    else:
        outcome = by_protocol()
    found: Any = {"hardware": device.describe(), "interpreter": " ".join(sys.version.split())}
    if job["uuid"]:  # enough to tell the cards of one model apart
        found["card"] = hashlib.sha256(job["uuid"].encode()).hexdigest()[:6]
    return {**outcome, "provenance": record["provenance"] | found}


def failure(error: Exception, job: Job | None = None) -> str:
    reason = f"{type(error).__name__}: {error}"
    is_memory = isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(reason)
    if job and (guest := job["guest"]) and not is_memory:
        plain = str(error) if isinstance(error, BadInput) else f"{guest['place']}: {reason}"
        reason = blame(error) or plain
    return json.dumps({"status": "skipped" if is_memory else "failed", "reason": reason})


def open_device(job: Job) -> Runtime:
    from kernelwatt.runtimes.plugin_runtime import for_plugins

    def opened(kind: type[Runtime], *arguments: Any) -> Runtime:
        device: Runtime = (for_plugins(kind) if job["guest"] else kind)(*arguments)
        return device

    library = Path(job["build"]["library"]) if job["build"] else None
    if job["listing"]:
        from kernelwatt.runtimes.opencl.runtime import OpenClRuntime

        return opened(OpenClRuntime, job["listing"], library)
    if job["record"]["device_kind"] == "cpu":
        from kernelwatt.runtimes.host.runtime import HostRuntime

        return opened(HostRuntime)
    from kernelwatt.runtimes.cuda.runtime import CudaRuntime

    return opened(CudaRuntime, job["uuid"], library)


def main(request: Path, reply: Path) -> None:
    job = json.loads(request.read_text())
    try:
        start = perf_counter()  # the imports are a phase
        backend, device = load(job)
        text = json.dumps(carry_out(job, backend, device, perf_counter() - start), allow_nan=False)
    except Exception as error:
        traceback.print_exc()
        text = failure(error, job)
    reply.write_text(text)
    sys.stdout.flush()
    if not job["profiler"]:  # which may finish its report only on an orderly exit
        os._exit(0)  # unloading CUDA and LLVM in good order takes longer than a small cell


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

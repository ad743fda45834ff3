"""A cell's own process: it reads a job on standard input and prints the outcome as JSON."""

import gc
import json
import os
import sys
import traceback
from pathlib import Path
from time import perf_counter

from kernelwatt.measure.job import Job
from kernelwatt.records.format import Outcome
from kernelwatt.runtimes.base import Runtime


def carry_out(job: Job) -> Outcome:
    start = perf_counter()  # the imports are a phase
    gc.disable()  # imports leave no garbage, and looking for it slows them
    from kernelwatt.catalog.entries import class_in
    from kernelwatt.measure import protocol
    from kernelwatt.workloads.backend import Backend
    from kernelwatt.workloads.problem import Problem

    record = job["record"]
    device = _open(job)
    backend = class_in(job["backend_module"], Backend)
    gc.freeze()
    gc.enable()
    import_s = perf_counter() - start

    hardware = device.describe()
    if hardware["name"] != record["device"]:
        raise RuntimeError(f"the job landed on {hardware['name']}, not on {record['device']}")
    problem_class = class_in(job["problem_module"], Problem)
    problem = problem_class(record["n"], record["precision"], **record["params"])
    if job["timed"]:
        outcome = protocol.measure(backend, problem, device, record["protocol"], import_s)
    else:
        outcome = protocol.solve(backend, problem, device)
    return {**outcome, "provenance": {**record["provenance"], "hardware": hardware}}


def _open(job: Job) -> Runtime:
    if job["runtime"] == "host":
        from kernelwatt.runtimes.host import HostRuntime

        return HostRuntime()
    from kernelwatt.runtimes.cuda.runtime import CudaRuntime

    return CudaRuntime(job["uuid"], Path(job["build"]["library"]) if job["build"] else None)


def main() -> None:
    job = json.load(sys.stdin)
    with os.fdopen(os.dup(1), "w") as reply:
        os.dup2(2, 1)  # what a backend prints goes to the log
        try:
            text = json.dumps(carry_out(job), allow_nan=False)
        except Exception as error:
            traceback.print_exc()
            status = "skipped" if isinstance(error, MemoryError) else "failed"
            text = json.dumps({"status": status, "reason": f"{type(error).__name__}: {error}"})
        reply.write(text)
    sys.stdout.flush()
    os._exit(0)  # unloading CUDA and LLVM in good order takes longer than a small cell


if __name__ == "__main__":
    main()

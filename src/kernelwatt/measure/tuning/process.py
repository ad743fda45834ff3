"""The process in which a search tries a Python backend's variants, one after another.

Its standard input is a socket. Each line from there is a `Request`, and is answered by a `Trial`
and by whether the process can go on. The process ends when the socket closes, or after a variant
has left the device unusable.
"""

import json
import os
import socket
import sys
import traceback
from pathlib import Path
from typing import TypedDict

from kernelwatt import logs
from kernelwatt.api.backend import variant_of
from kernelwatt.catalog import params, validation
from kernelwatt.measure import isolation, process
from kernelwatt.measure.job import Job
from kernelwatt.measure.tuning.trial import Trials, is_usable, trial_of
from kernelwatt.records.search import Variant


class Request(TypedDict):
    """One variant to try."""

    tunables: Variant
    library: str
    """The path of its compiled library, or "" if it has none."""
    cache: str
    """Its folder for Numba's cache."""


def serve(job: Job, connection: socket.socket) -> None:
    """Open the job's device, and try each variant that is asked for."""
    backend, device = process.load(job)
    record, problem_class = job["record"], validation.load_problem(job["problem_module"])
    problem = params.problem_of(problem_class, record, job["inputs"])
    trials = Trials(problem, record["protocol"]["budget_s"])
    for line in connection.makefile():
        request: Request = json.loads(line)
        variant = request["tunables"]
        try:
            if job["plugin"]:
                isolation.forget_plugins(job["problem_module"], Path(request["cache"]))
                backend = validation.load_backend(job["backend_module"])
            if request["library"]:
                device.load_library(Path(request["library"]))
            trial = trials.run(variant, variant_of(backend, variant), device)
        except Exception as error:
            traceback.print_exc()
            trial = trial_of(variant, json.loads(process.failure(error, job)))
        can_go_on = is_usable(device)
        connection.sendall(f"{json.dumps([trial, can_go_on])}\n".encode())
        if not can_go_on:
            return


def main(job_file: Path, outcome_file: Path) -> None:
    """Serve the job in `job_file`. If even its backend cannot be loaded, write why."""
    logs.configure()
    job = json.loads(job_file.read_text())
    connection = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        serve(job, connection)
    except Exception as error:
        traceback.print_exc()
        outcome_file.write_text(process.failure(error, job))
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

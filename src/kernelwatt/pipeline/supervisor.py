"""Run a cell in a child process, and turn however that ends into a record."""

import ctypes
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, cast

from kernelwatt.catalog import sources
from kernelwatt.measure.job import Job
from kernelwatt.pipeline import builder, provenance
from kernelwatt.records.format import Outcome, Record

# Debugging and tuning switches that would change a figure without changing its record's name.
# Those that only say where a file lies are kept.
_CLEARED = re.compile(
    r"CUDA_FORCE_PTX_JIT|CUDA_LAUNCH_BLOCKING"
    r"|(CUPY|GOMP|KMP|MALLOC|NPY|NUMBA|NUMPY|OMP)_\w*(?<!_DIR)(?<!_PATH)(?<!_DRIVER)"
)
_PR_SET_PDEATHSIG = 1


def supervise(job: Job, log: IO[str]) -> Record:
    if job["build"] and (reason := builder.failure(job["build"])):
        outcome = Outcome(status="failed", reason=reason)
    else:
        outcome = _run_child(job, log)
    if changed := sources.changed(job["sources"]):
        outcome = Outcome(status="failed", reason=f"{changed[0]} changed during the run")
        shutil.rmtree(job["compile_cache"], ignore_errors=True)  # it may hold the new code
    outcome["reason"] = provenance.publishable(outcome["reason"])
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    return cast(Record, {**job["record"], **outcome, "measured_at": now})


def _run_child(job: Job, log: IO[str]) -> Outcome:
    child = subprocess.Popen(
        [sys.executable, "-P", "-X", "faulthandler", "-m", "kernelwatt.measure.process"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        env=_environment(job),
        start_new_session=True,  # so that whatever it starts can be ended with it
        preexec_fn=_die_with_parent if sys.platform == "linux" else None,
    )
    try:
        reply, _ = child.communicate(json.dumps(job).encode(), timeout=job["timeout_s"])
    except subprocess.TimeoutExpired:
        return Outcome(
            status="timeout", reason=f"still running at timeout_s = {job['timeout_s']:g}"
        )
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
    if child.returncode < 0:
        cause = signal.strsignal(-child.returncode)
        return Outcome(status="failed", reason=f"crashed with signal {-child.returncode} ({cause})")
    try:
        return cast(Outcome, json.loads(reply))
    except ValueError:
        return Outcome(status="failed", reason=f"exited early with status {child.returncode}")


def _environment(job: Job) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _CLEARED.fullmatch(name)} | {
        "CUDA_VISIBLE_DEVICES": job["uuid"],
        "NUMBA_CACHE_DIR": str(Path(job["compile_cache"]).absolute()),
        "NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS": "0",
        # Snakemake would set these by --cores, which must not shrink a cell.
        "NUMBA_NUM_THREADS": str(job["cores"]),
        "OMP_NUM_THREADS": str(job["cores"]),
        "OPENBLAS_NUM_THREADS": "1",
    }


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

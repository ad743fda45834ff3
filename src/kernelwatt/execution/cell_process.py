"""Run a cell's process, and turn however that ends into an outcome."""

import ctypes
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

import psutil

from kernelwatt.measure.job import Job
from kernelwatt.records.schema import Outcome

# Debugging and tuning switches that would change a figure without changing its record's name.
# Those that only say where a file lies are kept.
_CLEARED = re.compile(
    r"CUDA_FORCE_PTX_JIT|CUDA_LAUNCH_BLOCKING"
    r"|PYOPENCL_BUILD_OPTIONS|POCL_(AFFINITY|CPU_MAX_CU_COUNT|EXTRA_BUILD_FLAGS|WORK_GROUP_METHOD)"
    r"|(CUPY|GOMP|KMP|MALLOC|NPY|NUMBA|NUMPY|OMP)_\w*(?<!_DIR)(?<!_PATH)(?<!_DRIVER)"
    r"|(JAX|PYTORCH|TORCH|TORCHDYNAMO|TORCHINDUCTOR|TRITON|XLA)_\w*(?<!_DIR)(?<!_PATH)(?<!_HOME)"
    r"|NVIDIA_TF32_OVERRIDE"
)
_PR_SET_PDEATHSIG = 1
LAUNCHER_GRACE_S = 5


def run(job: Job, log: IO[str], environment: dict[str, str], under: Sequence[str] = ()) -> Outcome:
    """`under` is a command that starts the process, such as a profiler."""
    with tempfile.TemporaryDirectory() as folder:
        request, reply = Path(folder, "job.json"), Path(folder, "outcome.json")
        request.write_text(json.dumps(job))
        python = sys.executable, "-P", "-X", "faulthandler"
        module = (
            "kernelwatt.measure.mpi_process" if job["launcher"] else "kernelwatt.measure.process"
        )
        child = subprocess.Popen(
            [*under, *job["launcher"], *python, "-m", module, request, reply],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=environment,
            start_new_session=True,  # so that whatever it starts can be ended with it
            preexec_fn=_die_with_parent if sys.platform == "linux" else None,
        )
        try:
            child.wait(job["timeout_s"])
        except subprocess.TimeoutExpired:
            reason = f"still running at timeout_s = {job['timeout_s']:g}"
            return Outcome(status="timeout", reason=reason)
        finally:
            _end(child, politely=bool(job["launcher"]))
        if child.returncode < 0:
            cause = f"{-child.returncode} ({signal.strsignal(-child.returncode)})"
            return Outcome(status="failed", reason=f"crashed with signal {cause}")
        try:
            return cast(Outcome, json.loads(reply.read_text()))
        except (OSError, ValueError):
            reason = f"exited early with status {child.returncode}"
            if job["launcher"]:
                reason = f"the launcher {reason}: it could not start the ranks, or one crashed"
            return Outcome(status="failed", reason=reason)


def environment_for(job: Job) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not _CLEARED.fullmatch(name)}
    if job["uuid"] or job["record"]["device_kind"] == "cpu":  # or it could hide an OpenCL card
        kept["CUDA_VISIBLE_DEVICES"] = job["uuid"]
    if job["away"] and job["away"]["nodes"] > 1 and job["uuid"]:
        del kept["CUDA_VISIBLE_DEVICES"]  # Slurm sets it on each node, and mpiexec would undo that
    if guest := job["guest"]:
        is_for_card = job["uuid"] and not guest["has_jax_only_as_reference"]
        kept |= {
            "JAX_PLATFORMS": "cuda,cpu"
            if is_for_card
            else "cpu",  # named, a missing one is an error
            "JAX_ENABLE_X64": str(int(job["record"]["precision"] == "f64")),  # or f64 means f32
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            "MKL_NUM_THREADS": str(job["cores"]),
        }
    return kept | {
        "NUMBA_CACHE_DIR": str(Path(job["compile_cache"]).absolute()),
        "NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS": "0",
        # Snakemake would set these by --cores, which must not shrink a cell.
        "NUMBA_NUM_THREADS": str(job["cores"]),
        "OMP_NUM_THREADS": str(job["cores"]),
        "POCL_MAX_PTHREAD_COUNT": str(job["cores"]),
        "OPENBLAS_NUM_THREADS": str(job["cores"] if guest else 1),
    }


def _end(child: "subprocess.Popen[bytes]", politely: bool) -> None:
    if politely and child.poll() is None:  # only a launcher can end its ranks on other nodes
        child.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.wait(LAUNCHER_GRACE_S)
    if child.poll() is None:  # a profiler starts its target in another process group
        with suppress(psutil.Error):
            for descendant in psutil.Process(child.pid).children(recursive=True):
                with suppress(psutil.Error):
                    descendant.kill()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

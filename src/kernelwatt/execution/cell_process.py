"""Run a cell's process, and return an outcome even if it crashes or hangs."""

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
from kernelwatt.runtimes import registry

# Debugging and tuning variables, which would change a measurement without changing its record's
# name. Those that only say where a file is are kept. Each platform adds its own.
_CLEARED = (
    r"(CUPY|GOMP|KMP|MALLOC|NPY|NUMBA|NUMPY|OMP)_\w*(?<!_DIR)(?<!_PATH)(?<!_DRIVER)",
    r"(JAX|PYTORCH|TORCH|TORCHDYNAMO|TORCHINDUCTOR|TRITON|XLA)_\w*(?<!_DIR)(?<!_PATH)(?<!_HOME)",
)
_PR_SET_PDEATHSIG = 1
LAUNCHER_GRACE_S = 5


def run(job: Job, log: IO[str], environment: dict[str, str], under: Sequence[str] = ()) -> Outcome:
    """Run the job's process and return its outcome.

    `under` is a command, such as a profiler's, to put before the process's own command line.
    """
    with tempfile.TemporaryDirectory() as folder:
        job_file, outcome_file = Path(folder, "job.json"), Path(folder, "outcome.json")
        job_file.write_text(json.dumps(job))
        python = sys.executable, "-P", "-X", "faulthandler"
        child = subprocess.Popen(
            [*under, *job["launcher"], *python, "-m", job["process"], job_file, outcome_file],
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
            _kill(child, gracefully=bool(job["launcher"]))
        if child.returncode < 0:
            cause = f"{-child.returncode} ({signal.strsignal(-child.returncode)})"
            return Outcome(status="failed", reason=f"crashed with signal {cause}")
        try:
            return cast(Outcome, json.loads(outcome_file.read_text()))
        except (OSError, ValueError):
            reason = f"exited early with status {child.returncode}"
            if job["launcher"]:
                reason = f"the launcher {reason}: it could not start the ranks, or one crashed"
            return Outcome(status="failed", reason=reason)


def environment_for(job: Job) -> dict[str, str]:
    """Return the environment variables of the job's process."""
    platforms, target = registry.platforms(), job["target"]
    cleared = [*_CLEARED, *(name for p in platforms.values() for name in p.cleared_variables)]
    kept = {k: v for k, v in os.environ.items() if not re.fullmatch("|".join(cleared), k)}
    for platform in platforms.values():
        if platform.thread_count_variable:
            kept[platform.thread_count_variable] = str(job["cores"])
        if not (visible := platform.visible_devices_variable):
            continue
        if job["record"]["device_kind"] == "cpu":
            kept[visible] = ""
        elif platform.name == target["device_platform"] and target["uuid"]:
            kept[visible] = target["uuid"]
            if job["remote"] and job["remote"]["nodes"] > 1:
                del kept[visible]  # Slurm sets it on each node, and mpiexec would overwrite that
    if plugin := job["plugin"]:
        jax_uses_gpu = target["uuid"] and not plugin["has_jax_only_as_reference"]
        kept |= {
            # With the platforms named, JAX fails if one is missing, and does not fall back.
            "JAX_PLATFORMS": "cuda,cpu" if jax_uses_gpu else "cpu",
            "JAX_ENABLE_X64": str(int(job["record"]["precision"] == "f64")),  # else JAX uses f32
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            "MKL_NUM_THREADS": str(job["cores"]),
        }
    return kept | {
        "NUMBA_CACHE_DIR": str(Path(job["compile_cache"]).absolute()),
        "NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS": "0",
        # Snakemake sets these from --cores, but that option must not limit a cell's threads.
        "NUMBA_NUM_THREADS": str(job["cores"]),
        "OMP_NUM_THREADS": str(job["cores"]),
        "OPENBLAS_NUM_THREADS": str(job["cores"] if plugin else 1),
    }


def _kill(child: "subprocess.Popen[bytes]", gracefully: bool) -> None:
    if gracefully and child.poll() is None:  # only a launcher can end its ranks on other nodes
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

"""Run a cell's process, and return an outcome even if it crashes or hangs."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, NamedTuple

from kernelwatt.catalog import folders
from kernelwatt.execution import disk, fork_servers, process_tree
from kernelwatt.measure.job import Job
from kernelwatt.records.files import errors_named
from kernelwatt.records.schema import PLUGIN_PREFIX, Outcome
from kernelwatt.runtimes import registry
from kernelwatt.runtimes.host import threads

# Debugging and tuning variables, which would change a measurement without changing its record's
# name. Those that only say where a file is are kept. Each platform adds its own.
_CLEARED = (
    r"(CUPY|GOMP|KMP|MALLOC|NPY|NUMBA|NUMPY|OMP)_\w*(?<!_DIR)(?<!_PATH)(?<!_DRIVER)",
    r"(JAX|PYTORCH|TORCH|TORCHDYNAMO|TORCHINDUCTOR|TRITON|XLA)_\w*(?<!_DIR)(?<!_PATH)(?<!_HOME)",
)
LAUNCHER_GRACE_S = 5
"""How long an MPI launcher gets to end its ranks. Nothing else can end those on other nodes."""


class Process(NamedTuple):
    """A cell's process that has been started."""

    job: Job
    wait: process_tree.Wait
    outcome_file: Path

    def outcome(self, timeout_s: float | None) -> Outcome:
        """Wait for the process to end, and return its outcome or that of its failure."""
        try:
            status = self.wait(timeout_s)
        except subprocess.TimeoutExpired:
            status = None
        with suppress(OSError, ValueError):
            outcome: Outcome = json.loads(self.outcome_file.read_text())
            # A wrong answer or a time stands even if the process then hung or crashed.
            has_exited = status is not None and status >= 0
            if has_exited or outcome["status"] == "wrong" or "timing" in outcome:
                if "usage" in outcome and (given := self.job["record"].get("threads")):
                    outcome["usage"]["cpu_threads"] = given * self.job["record"]["ranks"]
                return outcome
        disk.check()  # while a half-written outcome still fills it
        return _failure(self.job, status)


def run(job: Job, log: IO[str], environment: dict[str, str], under: Sequence[str] = ()) -> Outcome:
    """Run the job's process and return its outcome. Raises OSError if the temporary disk is full.

    `under` is a command, such as a profiler's, to put before the process's own command line.
    """
    with (
        Path(os.devnull).open() as nothing,
        started(job, log, environment, nothing.fileno(), under) as process,
    ):
        return process.outcome(job["timeout_s"])


@contextmanager
def started(
    job: Job, log: IO[str], environment: dict[str, str], stdin: int, under: Sequence[str] = ()
) -> Iterator[Process]:
    """Start the job's process, by a fork server if possible. It ends with the context."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        job_file, outcome_file = Path(folder, "job.json"), Path(folder, "outcome.json")
        with errors_named(job_file):
            job_file.write_text(json.dumps(job))
        command, wait = [job["process"], str(job_file), str(outcome_file)], None
        with _pinned(job):
            if not (job["launcher"] or job["profiler"]):
                server = job.get("preload", []), job["record"]["repeat"]
                forked = fork_servers.started(command, *server, log, environment, stdin)
                wait = running.enter_context(forked)
            if not wait:
                python = sys.executable, "-P", "-X", "faulthandler", "-m"
                command = [*under, *job["launcher"], *python, *command]
                grace_s = LAUNCHER_GRACE_S if job["launcher"] else 0
                fresh = process_tree.started(command, log, environment, grace_s, stdin)
                wait = running.enter_context(fresh)
        yield Process(job, wait, outcome_file)


def _pinned(job: Job) -> AbstractContextManager[None]:
    """Return a context that pins the job's processes on this node, if its cell has `threads`."""
    record, nodes = job["record"], job["remote"]["nodes"] if job["remote"] else 1
    if "threads" not in record:
        return nullcontext()
    return threads.children_pinned(record["threads"] * -(-record["ranks"] // nodes))


def _failure(job: Job, status: int | None) -> Outcome:
    """Return the outcome of a process that gave none. Its exit status is None after a timeout."""
    if status is None:
        reason = f"still running at timeout_s = {job['timeout_s']:g}"
        return Outcome(status="timeout", reason=reason)
    if status < 0:
        cause = f"{-status} ({signal.strsignal(-status)})"
        return Outcome(status="failed", reason=f"crashed with signal {cause}")
    reason = f"exited early with status {status}"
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
    plugin = job["plugin"]
    if job.get("needs_plugin_runtime"):
        jax_uses_gpu = target["uuid"] and not (plugin and plugin["has_jax_only_as_reference"])
        kept |= {
            # With the platforms named, JAX fails if one is missing, and does not fall back.
            "JAX_PLATFORMS": "cuda,cpu" if jax_uses_gpu else "cpu",
            "JAX_ENABLE_X64": str(int(job["record"]["precision"] == "f64")),  # else JAX uses f32
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            "MKL_NUM_THREADS": str(job["cores"]),
        }
    if plugin:
        helpers = job["sources"].keys() - plugin["roots"]
        if any(n.startswith(PLUGIN_PREFIX) and n.endswith(folders.CODE_SUFFIXES) for n in helpers):
            # CuPy's own cache would not notice an edit in a header.
            kept["CUPY_CACHE_DIR"] = str(Path(job["compile_cache"], "cupy").absolute())
    kept |= {
        "NUMBA_CACHE_DIR": str(Path(job["compile_cache"]).absolute()),
        "NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS": "0",
        # Snakemake sets these from --cores, but that option must not limit a cell's threads.
        "NUMBA_NUM_THREADS": str(job["cores"]),
        "OMP_NUM_THREADS": str(job["cores"]),
        "OPENBLAS_NUM_THREADS": str(job["cores"] if plugin else 1),
    }
    if "threads" in job["record"] or "program" in job:
        kept |= dict.fromkeys(threads.VARIABLES, str(job["cores"]))
    return kept

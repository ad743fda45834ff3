"""Run a cell under a profiler: keep its native report, and add a summary to the outcome."""

import re
import tempfile
from pathlib import Path
from typing import IO, Any

from kernelwatt.api.errors import BadInput
from kernelwatt.execution import cell_process, kept_records
from kernelwatt.measure.job import Job
from kernelwatt.measure.profilers import commands, nsys_database, reader, timeline, whole_run
from kernelwatt.records.files import write_atomically
from kernelwatt.records.schema import Outcome

REPORTS = Path("results", "profiles")

# Only these environment variables reach the profiler, because its report file stores the
# environment and people share those files.
_KEPT_VARIABLES = re.compile(
    r"HOME|PATH|TMPDIR|LD_LIBRARY_PATH|CONDA_PREFIX|XDG_CACHE_HOME|\w+_NUM_THREADS"
    r"|PYTHON(PATH|HOME|USERBASE|PYCACHEPREFIX)|CUDA_(HOME|PATH|VISIBLE_DEVICES)|(CUPY|NUMBA)_\w+"
    r"|(JAX|TORCHINDUCTOR|TRITON|XLA)_\w+"
)


def run(job: Job, log: IO[str]) -> Outcome:
    """Run the job under its profiler, and return an outcome with the profile's summary."""
    name = job["record"]["protocol"]["name"]
    needed = {
        k: v for k, v in cell_process.environment_for(job).items() if _KEPT_VARIABLES.fullmatch(k)
    }
    with tempfile.TemporaryDirectory() as folder:
        report, output = Path(folder, f"report{commands.SUFFIXES[name]}"), Path(folder, "log")
        with output.open("w") as stream:
            under = commands.command_prefix(name, job["profiler"], report, "program" in job)
            if (
                "program" in job
            ):  # the profiler runs the program, and not the process that checks it
                under += whole_run.wrapper(name, report.parent)
                job, under = {**job, "program": {**job["program"], "under": under}}, []
            outcome = cell_process.run(job, stream, needed | {"LC_ALL": "C"}, under)
        log.write(printed := output.read_text(errors="replace"))

        skip_reason = commands.skip_reason_in(name, printed)
        has_no_result = outcome["status"] == "failed" or not report.exists()
        if skip_reason and has_no_result and outcome["status"] != "wrong":
            return _skip(skip_reason)
        if outcome["status"] != "ok":
            return outcome
        if not report.exists():
            return Outcome(status="failed", reason=f"{name} left no report: {printed[-200:]}")
        kept = REPORTS / f"{job['name']}{report.suffix}"
        native_report = report.read_bytes()
        # If the summary fails, an ok record is kept, and its report must stay too.
        if not (has_ok_record := bool(kept_records.ok_record(job["name"]))):
            write_atomically(kept, native_report)
        try:
            summary = _summary(name, job["profiler"], report, "program" in job)
        except BadInput as error:
            reason = str(error) if has_ok_record else f"{kept}: {error}"
            return _skip(skip_reason) if skip_reason else Outcome(status="failed", reason=reason)
    if not summary["kernels"] and not summary["copies"]:
        return _skip(skip_reason or f"{name} saw nothing on the GPU: is it older than the driver?")
    if has_ok_record:
        write_atomically(kept, native_report)
    profile: Any = {"native_report": str(kept), **summary}
    return {**outcome, "profile": profile}


def _summary(name: str, path: str, report: Path, is_program: bool) -> Any:
    exported = report.with_name("export.sqlite" if name == "nsys" else "export.csv")
    commands.export(name, path, report, exported)
    if name == "nsys":
        capture = nsys_database.read(exported)
        if is_program:
            return whole_run.break_down(capture, report.parent)
        return timeline.split_by_phase(capture)
    return reader.read(exported)[0]


def _skip(reason: str) -> Outcome:
    return Outcome(status="skipped", reason=reason)

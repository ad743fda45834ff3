"""Run a cell under a profiler: keep its native report, and add a summary to the outcome."""

import re
import tempfile
from pathlib import Path
from typing import IO, Any

from kernelwatt.errors import BadInput
from kernelwatt.measure.job import Job
from kernelwatt.pipeline import child
from kernelwatt.profilers import commands, nsys_database, reader, timeline
from kernelwatt.records.files import write_whole
from kernelwatt.records.format import Outcome

REPORTS = Path("results", "profiles")

# A native report stores the environment, and people pass reports around.
_NEEDED = re.compile(
    r"HOME|PATH|TMPDIR|LD_LIBRARY_PATH|CONDA_PREFIX|XDG_CACHE_HOME|\w+_NUM_THREADS"
    r"|PYTHON(PATH|HOME|USERBASE|PYCACHEPREFIX)|CUDA_(HOME|PATH|VISIBLE_DEVICES)|(CUPY|NUMBA)_\w+"
    r"|(JAX|TORCHINDUCTOR|TRITON|XLA)_\w+"
)


def run(job: Job, log: IO[str]) -> Outcome:
    name = job["record"]["protocol"]["name"]
    needed = {k: v for k, v in child.environment_for(job).items() if _NEEDED.fullmatch(k)}
    with tempfile.TemporaryDirectory() as folder:
        report, output = Path(folder, f"report{commands.SUFFIXES[name]}"), Path(folder, "log")
        with output.open("w") as stream:
            under = commands.around(name, job["profiler"], report)
            outcome = child.run(job, stream, needed | {"LC_ALL": "C"}, under)
        log.write(said := output.read_text(errors="replace"))

        obstacle = commands.obstacle_in(name, said)
        is_fruitless = outcome["status"] == "failed" or not report.exists()
        if obstacle and is_fruitless and outcome["status"] != "wrong":
            return _skip(obstacle)
        if outcome["status"] != "ok":
            return outcome
        if not report.exists():
            return Outcome(status="failed", reason=f"{name} left no report: {said[-200:]}")
        kept = REPORTS / f"{job['name']}{report.suffix}"
        write_whole(kept, report.read_bytes())
        try:
            summary = _summary(name, job["profiler"], report)
        except BadInput as error:
            failure = Outcome(status="failed", reason=f"{kept}: {error}")
            return _skip(obstacle) if obstacle else failure
    if not summary["kernels"] and not summary["copies"]:
        return _skip(obstacle or f"{name} saw nothing on the card: is it older than the driver?")
    profile: Any = {"native_report": str(kept), **summary}
    return {**outcome, "profile": profile}


def _summary(name: str, path: str, report: Path) -> Any:
    exported = report.with_name("export.sqlite" if name == "nsys" else "export.csv")
    commands.export(name, path, report, exported)
    if name == "nsys":
        return timeline.divide(nsys_database.read(exported))
    return reader.read(exported)[0]


def _skip(reason: str) -> Outcome:
    return Outcome(status="skipped", reason=reason)

"""results/runs: one run at a time holds it, and hands out its jobs in a folder of its own."""

import json
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

from kernelwatt.api.errors import BadInput
from kernelwatt.execution import locks, progress
from kernelwatt.execution.slurm import orphans
from kernelwatt.measure.job import Job
from kernelwatt.planning import manifest
from kernelwatt.planning.eta import forecast
from kernelwatt.planning.plan import Plan
from kernelwatt.records import bundle, history
from kernelwatt.records.files import write_atomically


def hold() -> None:
    """Wait for any other run in this folder, and keep others out until this process exits."""
    manifest.RUNS.mkdir(parents=True, exist_ok=True)
    # Snakemake's event loop would put off a Ctrl-C until the wait is over.
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        locks.acquire(manifest.RUNS / "lock", "another run in this folder")
    except OSError as error:  # Lustre may be mounted without locks
        advice = "start no other run in this folder meanwhile"
        print(f"warning: cannot lock {manifest.RUNS} ({error.strerror}): {advice}", file=sys.stderr)
    orphans.wait(manifest.RUNS)
    signal.signal(signal.SIGINT, handler)


def save_earlier_figures(report: Path, plan: Plan, is_forced: bool) -> None:
    """Those that this run may overwrite: the report's, and those of a run that was killed."""
    if plan.tasks or not plan.bundle_is_current:
        with suppress(BadInput):
            history.keep_as_shown(report.name, bundle.read(report / "records.jsonl"))
    if is_forced:
        history.keep_unless_held(report.name, manifest.gather(plan.manifest))


def hand_out(plan: Plan, run: Path, shares: list[forecast.Share]) -> None:
    write_atomically(manifest.PATH, json.dumps(plan.manifest).encode())
    if not plan.tasks:
        return
    for earlier in manifest.RUNS.iterdir():
        if earlier.is_dir():
            shutil.rmtree(earlier, ignore_errors=True)
    run.mkdir()
    expected_s = [share.seconds for share in shares] or [0] * len(forecast.jobs_of(plan))
    tickets = iter(progress.begin(run / "progress", expected_s, forecast.is_queued(plan)))
    specs = [
        (task.receipt, [{**job, "ticket": next(tickets)} for job in task.jobs])
        for task in plan.tasks.values()
    ]
    for name, spec in [*specs, *plan.builds.items()]:
        (run / f"{name}.json").write_text(json.dumps(spec))


def handed_out(run: str, stem: str) -> list[Job]:
    jobs: list[Job] = json.loads(next((manifest.RUNS / run).glob(f"{stem}.*.json")).read_text())
    return jobs

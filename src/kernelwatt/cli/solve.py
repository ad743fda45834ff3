"""`kernelwatt solve`: run one backend and check its answer, without timing or storing it."""

import json
import logging
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from platformdirs import user_cache_path
from tabulate import tabulate

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.catalog.entries import WorkloadEntry
from kernelwatt.cli.solve_save import temporary_beside
from kernelwatt.config import parsers
from kernelwatt.config.parameters import make_problem, read_value
from kernelwatt.execution import builder, locks, signals, supervisor
from kernelwatt.planning import jobs, manifest
from kernelwatt.planning.cell import Cell
from kernelwatt.records.files import errors_named
from kernelwatt.records.key import Axes
from kernelwatt.records.schema import FAULTS, Outcome

logger = logging.getLogger(__name__)


def cell_from(
    workload_name: str,
    backend_name: str,
    n: str,
    precision: str | None,
    settings: list[str],
    ranks: int,
    workloads: Mapping[str, WorkloadEntry],
) -> Cell:
    """Return the cell that the command's arguments describe, or raise BadInput."""
    workload = workloads[parsers.choice(workload_name, "workload", workloads)]
    what = f"{workload.name} backend"
    backend = workload.backends[parsers.choice(backend_name, what, workload.backends)]
    if ranks != 1 and not backend.has_ranks:
        raise BadInput(f"--ranks: {backend.name} runs as one process, so leave it out")
    if not 1 <= ranks <= parsers.MAX_RANKS:
        raise BadInput(f"--ranks: write a number from 1 to {parsers.MAX_RANKS:,}")
    declared, params = workload.problem.parameters(), {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        try:
            if not equals:
                raise BadInput("write KEY=VALUE")
            name = parsers.choice(key, "parameter", declared)
            if name in params:
                raise BadInput(f"{name} is set twice")
            params[name] = read_value(value, declared[name])
        except BadInput as error:
            raise BadInput(f"--set {quote(setting)}: {error}") from None
    known = workload.problem.precisions
    chosen = known[0] if precision is None else parsers.precision(precision, known)
    problem = make_problem(workload.problem, parsers.size(n), chosen, params)
    cells = [
        Cell(workload, backend, problem, device, timeout_s=None, axes=Axes(ranks=ranks))
        for device in backend.devices
    ]
    # Prefer a device on which the backend can run. Failing that, prefer a device that is present,
    # because its reason for skipping is more useful.
    return min(cells, key=lambda cell: (bool(cell.skip_reason), bool(cell.device.absent)))


def solve_cell(cell: Cell, as_json: bool, save: Path | None = None) -> int:
    """Run and check the cell, print the outcome, and return the exit status.

    With `save`, a right answer's array is written there, and any other outcome has the status 1.
    """
    outcome = _outcome_saved_to(save, cell) if save else _outcome(cell)
    status: dict[str, object] = {"status": outcome["status"]}
    if outcome["reason"]:
        status["reason"] = outcome["reason"]
    answer = outcome.get("answer", {})
    if as_json:
        print(json.dumps(status | {"answer": answer}))
    else:
        rows = (status | answer).items()
        print(tabulate(rows, tablefmt="plain", missingval="undefined", disable_numparse=True))
    if save and outcome["status"] != "ok":
        logger.error("%s was not written, as there is no checked answer", save)
        return 1
    return int(outcome["status"] in FAULTS)


def _outcome(cell: Cell, save: Path | None = None) -> Outcome:
    return _skip(cell) if cell.skip_reason else _run(cell, save)


def _outcome_saved_to(save: Path, cell: Cell) -> Outcome:
    """Run the cell, and rename its array to `save` once nothing can fail the cell any more."""
    path = Path(os.path.realpath(os.path.expanduser(save)))  # noqa: PTH111 (pathlib's may raise)
    with signals.exiting_cleanly(), temporary_beside(path, cell) as temporary:
        outcome = _outcome(cell, temporary)
        if outcome["status"] == "ok":
            with errors_named(path):
                temporary.replace(path)
    return outcome


def _skip(cell: Cell) -> Outcome:
    """Return the outcome of a cell that cannot run. It fails if its source does not compile."""
    if check := cell.planner.compile_check(user_cache_path("kernelwatt")):
        with signals.exiting_cleanly(), locks.building():
            sys.stderr.write(builder.build_if_missing(check))
        if reason := manifest.compile_error(check):
            return Outcome(status="failed", reason=reason)
    return Outcome(status="skipped", reason=cell.skip_reason)


def _run(cell: Cell, save: Path | None) -> Outcome:
    job = jobs.job_for(cell, user_cache_path("kernelwatt"), timed=False)
    if save:
        job["save"] = str(save)
    with signals.exiting_cleanly(), locks.building():
        if job["build"]:
            sys.stderr.write(builder.build_if_missing(job["build"]))
        return supervisor.supervise(job, sys.stderr)

"""What the Snakefile asks of kernelwatt. No other module knows Snakemake's objects.

Snakemake deletes the outputs of a job that fails, so no record is a job's output. A job leaves a
receipt in a folder that is new each run, and receipts are asked for only where work is needed.
"""

import atexit
import gc
import io
import json
import os
import re
import sys
import uuid
from collections.abc import Callable
from contextlib import redirect_stderr, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from kernelwatt import shipped
from kernelwatt.api.errors import BadInput, exit_on_bad_input
from kernelwatt.config.study import documents, load
from kernelwatt.execution import console, runs, steps, usage
from kernelwatt.execution.destination import Destination
from kernelwatt.execution.slurm import orphans, patches
from kernelwatt.execution.slurm.request import RESOURCES
from kernelwatt.measure.job import Job
from kernelwatt.planning import identity, manifest
from kernelwatt.planning.eta import forecast
from kernelwatt.planning.expansion import expand
from kernelwatt.planning.included import included_records
from kernelwatt.planning.plan import RULE_OF_KIND, Plan, make_plan
from kernelwatt.records import history
from kernelwatt.report.folder import GENERATED, Captions

STUDY_VARIABLE = "KERNELWATT_STUDY"
"""How `kernelwatt run` names a study: Snakemake's reader stops at some files that ours takes."""

OUTPUTS = ("records.jsonl", "cells.csv", "index.html")


class Driver:
    """Each Slurm job parses the Snakefile again. There it reads no study, and plans nothing."""

    def __init__(self, workflow: Any) -> None:
        gc.set_threshold(100_000)  # a large DAG is many objects, and no garbage
        self._workflow = workflow
        self._run = manifest.RUNS / uuid.uuid4().hex[:8]
        self._in_job = workflow.remote_exec
        self._is_slurm = not self._in_job and _asks_for_slurm(workflow)
        self._deployment = {m.name for m in workflow.deployment_settings.deployment_method}
        self.step = Destination(is_conda="CONDA" in self._deployment).step
        if shipped.IN_CHECKOUT:  # jobs must run this checkout's code, whatever is installed
            paths = [str(shipped.PACKAGE.parent), os.environ.get("PYTHONPATH", "")]
            os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        if self._in_job:
            patches.mend_in_job()
            return
        with exit_on_bad_input():
            self._study = load(documents(*self._given))
            self._included = included_records(self._study)

    @property
    def study_pattern(self) -> str:
        """Only this study's folder, or its records could be written into another's."""
        return "none" if self._in_job else re.escape(self._study.folder.name)

    def targets(self, wildcards: Any) -> list[str]:
        names = *OUTPUTS, GENERATED, *(steps.ENERGY_OUTPUTS if self._plan.has_energy else ())
        # The receipts too: Snakemake does not make a missing input of an output that exists.
        return [*(str(self._study.folder / name) for name in names), *self.receipts(wildcards)]

    def receipts(self, wildcards: Any) -> list[str]:
        names = [*(task.receipt for task in self._plan.tasks.values()), *self._plan.builds]
        if not self._plan.tasks and not self._plan.bundle_is_current:
            names.append("outdated")
        return [str(self._run / name) for name in names]

    def build_receipts(self, wildcards: Any) -> list[str]:
        names = [f"{job['build']['name']}.build" for job in self._jobs(wildcards) if job["build"]]
        return [str(self._run / name) for name in names if name in self._plan.builds]

    def conda_file(self, wildcards: Any) -> str:
        away = self._jobs(wildcards)[0]["away"]
        return str(shipped.conda_file((away and away["conda"]) or "cpu"))

    def threads(self, wildcards: Any) -> int:
        """Only for Snakemake's scheduler: a cell takes its cores whatever this says."""
        if self._in_job or self._is_slurm or self._takes_a_card(wildcards):
            return 1
        return self._workflow.resource_settings.cores or 1  # --report gives no number

    def priority(self, wildcards: Any) -> float:
        """Every cell is timed once before any is timed again, so that drift falls on all alike."""
        return 2 + 1 / (1 + self._jobs(wildcards)[0]["record"]["repeat"])

    @property
    def resources(self) -> dict[str, Any]:
        # With any `mpi`, the job-step plugin starts no srun of its own. With 0, it adds no tasks.
        if self._in_job:
            return {"mpi": 0}
        if self._is_slurm:
            return {"mpi": 0} | {name: self._requested(name) for name in RESOURCES}
        return {"cards": lambda wildcards: int(self._takes_a_card(wildcards))}

    def fingerprint(self, wildcards: Any) -> str:
        """Lets Snakemake see a changed study when it is asked for one output by name."""
        return identity.fingerprint(self._plan.manifest)

    def captions(self, wildcards: Any) -> Captions:
        return Captions(self._study.folder)

    def code(self, *packages: str) -> list[str]:
        files = [path for package in packages for path in (shipped.PACKAGE / package).iterdir()]
        return sorted(str(path) for path in files if path.is_file())

    def exit_if_cells_failed(self) -> None:
        orphans.unmark(self._run)
        if self._conclude():
            raise SystemExit(1)

    def render_what_exists(self) -> None:
        orphans.cancel(self._run)
        bundle, table, page = (self._study.folder / name for name in OUTPUTS)
        steps.gather(bundle)
        steps.tabulate(bundle, table)
        if self._plan.has_energy:
            steps.tabulate_energy(bundle)
        steps.render(bundle, page)
        if self._conclude():
            print("The same command measures what is left.", file=sys.stderr)

    def _conclude(self) -> bool:
        records = [r for r in manifest.gather(self._plan.manifest) if "origin" not in r]
        if receipts := [self._run / task.receipt for task in self._plan.tasks.values()]:
            history.keep(self._study.folder.name, records, not all(map(Path.exists, receipts)))
        if has_faults := console.conclude(records):
            print(f"Their logs are in {self._run}/ until the next run.", file=sys.stderr)
        return has_faults

    def _jobs(self, wildcards: Any) -> list[Job]:
        if self._in_job:
            return runs.handed_out(wildcards.run, wildcards.cell)
        return self._plan.tasks[wildcards.cell].jobs

    def _takes_a_card(self, wildcards: Any) -> bool:
        """Whether it leaves other cards for other jobs."""
        return self._plan.cards > 1 and bool(self._jobs(wildcards)[0]["choices"])

    def _requested(self, name: str) -> Callable[[Any], object]:
        return lambda wildcards: self._plan.tasks[wildcards.cell].request[name]

    @property
    def _given(self) -> tuple[list[Path], str]:
        """The study's files, and what --config sets."""
        settings = self._workflow.config_settings
        named = [Path(os.environ[STUDY_VARIABLE])] if STUDY_VARIABLE in os.environ else []
        paths = [*named, *settings.configfiles] or [shipped.studies()["default"]]
        overrides = json.dumps(dict(settings.config), default=str, ensure_ascii=False)
        return paths, overrides if settings.config else ""

    @cached_property
    def _plan(self) -> Plan:
        """Made when Snakemake builds the DAG, since only then does it know its own options."""
        workflow, study = self._workflow, self._study
        executing = workflow.execution_settings and not (workflow.dryrun or workflow.touch)
        destination = Destination(self._is_slurm, "CONDA" in self._deployment, not executing)
        with exit_on_bad_input():
            cells = expand(study, destination.select)
            if not cells and not self._included:
                place = study.experiments[0].place
                raise BadInput(f"{place}: no backend runs on the study's devices")
            if executing:
                self._refuse_unsupported()
                runs.hold()
        dag = workflow.dag_settings
        forced = [rule for rule in RULE_OF_KIND.values() if dag.forceall or rule in dag.forcerun]
        plan = make_plan(study, cells, self._included, forced)
        for warning in plan.warnings:
            print(f"warning: {warning}", file=sys.stderr)
        shares = forecast.shares(plan) if workflow.execution_settings else []
        if workflow.execution_settings and (line := forecast.announcement(plan, shares)):
            print(line, file=sys.stderr)
        if executing:
            destination.prepare()
            names = [name for name, _ in plan.manifest["cells"]]
            usage.remember(study.name, *self._given, destination, usage.of(cells, names))
            runs.save_earlier_figures(study.folder, plan, is_forced=bool(forced))
            self._hand_out(plan, shares)
            atexit.register(self._print_report_path)
        return plan

    def _refuse_unsupported(self) -> None:
        if self._deployment - {"CONDA"}:
            raise BadInput(
                "--sdm takes only conda here; a cluster's modules go in config/site.yaml"
            )
        if not (self._workflow.local_exec or self._is_slurm):
            raise BadInput("cells run here or with --profile slurm, and through no other executor")

    def _hand_out(self, plan: Plan, shares: list[forecast.Share]) -> None:
        runs.hand_out(plan, self._run, shares)
        for name in () if plan.has_energy else steps.ENERGY_OUTPUTS:  # the study had some
            (self._study.folder / name).unlink(missing_ok=True)
        if not self._is_slurm:
            self._workflow.register_resource("cards", plan.cards)
        elif plan.tasks:
            patches.mend_on_login_node()
            settings = self._workflow.executor_settings
            labels = (settings.jobname_prefix or "")[:30], orphans.mark(self._run)
            settings.jobname_prefix = "_".join(filter(None, labels))

    def _print_report_path(self) -> None:
        page = self._study.folder / "index.html"
        if page.exists():
            print(f"Report: {page.absolute()}")


def _asks_for_slurm(workflow: Any) -> bool:
    """Neither the Snakefile nor a dry run is told the executor, so read the command line again."""
    from snakemake.cli import parse_args

    if workflow.resource_settings.nodes is not None:  # Slurm needs --jobs
        with redirect_stderr(io.StringIO()), suppress(SystemExit):
            return bool(parse_args(None)[1].executor == "slurm")
    return False

"""The adapter between the Snakefile and kernelwatt.

Snakemake deletes the outputs of a job that fails, so no record is a job's output. A job's only
output is an empty flag file in a folder that is new for each run, and the driver asks for flag
files only where a cell must be measured.
"""

import atexit
import gc
import io
import json
import logging
import os
import re
import sys
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stderr, suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from kernelwatt import logs, shipped
from kernelwatt.api.errors import BadInput, exit_on_bad_input
from kernelwatt.catalog import parse_cache
from kernelwatt.config.study import documents, load
from kernelwatt.execution import disk, disk_errors, runs, snakemake_log, steps, usage
from kernelwatt.execution.console import Console
from kernelwatt.execution.destination import Destination
from kernelwatt.execution.fork_client import FOLDER_VARIABLE
from kernelwatt.execution.kept_records_summary import KeptRecordsSummary
from kernelwatt.execution.progress_display import ProgressDisplay
from kernelwatt.execution.slurm import orphans, patches
from kernelwatt.execution.slurm.request import RESOURCES, request
from kernelwatt.execution.stopping import Stopper
from kernelwatt.measure.job import Job, builds_of
from kernelwatt.planning import manifest
from kernelwatt.planning.cell import Cell
from kernelwatt.planning.eta import forecast
from kernelwatt.planning.expansion import chosen_devices, expand
from kernelwatt.planning.fingerprints import fingerprint
from kernelwatt.planning.included import included_records
from kernelwatt.planning.plan import Plan, make_plan
from kernelwatt.records import history, store
from kernelwatt.records.kinds import KINDS
from kernelwatt.report.folder import ENERGY_OUTPUTS, GENERATED, Captions
from kernelwatt.runtimes import devices

STUDY_VARIABLE = "KERNELWATT_STUDY"
"""The environment variable in which `kernelwatt run` passes the study's path to the Snakefile.

Snakemake's `--configfile` is not used, because it refuses some valid studies.
"""
OUTPUTS = ("records.jsonl", "cells.csv", "index.html")

logger = logging.getLogger(__name__)


def collect_garbage_rarely() -> None:
    """Speed up Snakemake, whose imports and DAG make many objects and almost no garbage."""
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)  # or Python's exit would search them all once more


class Driver:
    """Gives the Snakefile its targets, inputs and resources, from the plan for a study.

    The methods that take `wildcards` are Snakemake input functions.

    Each Slurm job parses the Snakefile again. There the driver reads no study and plans nothing.
    """

    def __init__(self, workflow: Any) -> None:
        collect_garbage_rarely()
        logs.configure()
        os.environ.pop(FOLDER_VARIABLE, None)  # those of a run that started this one
        self._workflow = workflow
        self._run = manifest.RUNS / uuid.uuid4().hex[:8]
        self._in_job = workflow.remote_exec
        self._is_slurm = not self._in_job and _asks_for_slurm(workflow)
        self._deployment = {m.name for m in workflow.deployment_settings.deployment_method}
        self._display: ProgressDisplay | None = None
        self._has_summarised = self._is_page_outdated = False
        self._stopper = Stopper(workflow, self._is_slurm)
        self.step = Destination(is_conda="CONDA" in self._deployment).step
        if shipped.IN_CHECKOUT:  # jobs must run this checkout's code, whatever is installed
            paths = [str(shipped.PACKAGE.parent), os.environ.get("PYTHONPATH", "")]
            os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        if self._in_job:
            patches.patch_in_job()
            return
        snakemake_log.hide_from_screen(workflow, lambda: self._stopper.is_interrupted)
        disk_errors.FILTER.install()
        if disk_errors.FILTER.has_failed:
            raise SystemExit(2)
        with exit_on_bad_input():
            self._study = load(documents(*self._study_sources))
            with ThreadPoolExecutor() as meanwhile:
                if self._study.experiments and not self._is_slurm:  # drivers are slow to answer
                    meanwhile.submit(chosen_devices, self._study, devices.select)
                self._included = included_records(self._study)

    @property
    def study_pattern(self) -> str:
        """A regex for the `study` wildcard that matches only this study's report folder.

        It keeps a run from overwriting another study's report.
        """
        return "none" if self._in_job else re.escape(self._study.folder.name)

    def targets(self, wildcards: Any) -> list[str]:
        """Return the files that a whole run makes."""
        names = *OUTPUTS, GENERATED, *(ENERGY_OUTPUTS if self._plan.has_energy else ())
        # List the flag files too, because Snakemake does not make a missing input of an output that
        # already exists.
        return [*(str(self._study.folder / name) for name in names), *self.flag_files(wildcards)]

    def flag_files(self, wildcards: Any) -> list[str]:
        """Return the flag files of all the work that must be done before the bundle is written."""
        names = [*(task.flag_file for task in self._plan.tasks.values()), *self._plan.builds]
        if not self._plan.tasks and not self._plan.bundle_is_current:
            names.append("outdated")
        return [str(self._run / name) for name in names]

    def build_flag_files(self, wildcards: Any) -> list[str]:
        """Return the flag files of the builds that one task waits for."""
        names = sorted(
            {f"{b['name']}.build" for job in self._jobs(wildcards) for b in builds_of(job)}
        )
        return [str(self._run / name) for name in names if name in self._plan.builds]

    def conda_file(self, wildcards: Any) -> str:
        """Return the environment that a task runs in under `--sdm conda`."""
        remote = self._jobs(wildcards)[0]["remote"]
        return str(shipped.conda_file((remote and remote["conda"]) or "cpu"))

    def threads(self, wildcards: Any) -> int:
        """Return the cores that Snakemake reserves for a task. It does not limit the cell."""
        if self._in_job or self._is_slurm or self._runs_in_parallel(wildcards):
            return 1
        return self._workflow.resource_settings.cores or 1  # --report gives no number

    def priority(self, wildcards: Any) -> float:
        """Return a task's priority, which orders tasks by kind of record and then by repeat.

        All first repeats run before any second one, so a drift in speed affects all cells alike.
        """
        record = self._jobs(wildcards)[0]["record"]
        return KINDS[record["kind"]].priority + 1 / (1 + record["repeat"])

    @property
    def resources(self) -> dict[str, Any]:
        """The resources of a measuring rule, as values or as functions of its wildcards."""
        # If the `mpi` resource is set at all, Snakemake's Slurm job-step plugin does not wrap the
        # job in its own srun. The value 0 also keeps it from adding Slurm tasks.
        if self._in_job:
            return {"mpi": 0}
        if self._is_slurm:
            requests = cache(lambda task: request(self._plan.tasks[task].cells))
            return {"mpi": 0} | {name: _resource(requests, name) for name in RESOURCES}
        return {"local_gpus": lambda wildcards: int(self._runs_in_parallel(wildcards))}

    def fingerprint(self, wildcards: Any) -> str:
        """Return a hash of the study, by which Snakemake sees that the bundle is out of date."""
        return fingerprint(self._plan.manifest)

    def captions(self, wildcards: Any) -> Captions:
        """Return the plots' captions for `snakemake --report`."""
        return Captions(self._study.folder)

    def code(self, *patterns: str) -> list[str]:
        """Return the package's files that match, so that an edit to one rebuilds the report."""
        paths = (path for pattern in patterns for path in shipped.PACKAGE.glob(pattern))
        return sorted(
            str(path) for path in paths if path.is_file() and "__pycache__" not in path.parts
        )

    def on_start(self) -> None:
        """From now on, stop the jobs in an orderly way on Ctrl-C, SIGTERM or a full disk."""
        if not self._in_job:
            self._stopper.start()
            disk_errors.FILTER.on_failure = self._stopper.stop

    def on_success(self) -> None:
        """Print the summary, and exit with status 1 if a cell is wrong or has failed."""
        with self._finishing():
            orphans.unmark(self._run)
            if self._summarise():
                raise SystemExit(1)

    def on_error(self) -> None:
        """Write the report from the records that exist, after Ctrl-C or a failed Snakemake job."""
        self._is_page_outdated = True
        with self._finishing():
            orphans.cancel(self._run)
            if disk_errors.FILTER.has_failed:
                raise SystemExit(2)
            bundle, table, page = (self._study.folder / name for name in OUTPUTS)
            steps.gather(bundle)
            steps.tabulate(bundle, table)
            if self._plan.has_energy:
                steps.tabulate_energy(bundle)
            if not self._stopper.is_interrupted:
                steps.render(bundle, page)
                self._is_page_outdated = False
            elif self._display and self._display.is_part_way:
                self._is_page_outdated = not steps.render_soon(bundle, page)
            if self._summarise():
                logger.info("The same command measures what is left.")
            if self._is_page_outdated:
                logger.info("%s is up to date. The next run draws %s.", table, page.name)
        raise SystemExit(1)  # Snakemake would add that a job has failed

    @contextmanager
    def _finishing(self) -> Iterator[None]:
        """Do the work that follows the last job, and exit with status 2 if a disk is full."""
        self._stopper.finish()
        self._has_summarised = True
        if self._display:
            self._display.close()
        with exit_on_bad_input():
            yield

    def _summarise(self) -> bool:
        """Add the run to the history and print its summary. Return whether any cell has a fault."""
        records = [r for r in manifest.gather(self._plan.manifest) if "origin" not in r]
        if flag_files := [self._run / task.flag_file for task in self._plan.tasks.values()]:
            history.save(self._study.folder.name, records, not all(map(Path.exists, flag_files)))
            if self._plan.manifest["searches"]:  # their finalists are known only now
                self._note_usage()
        has_faults = self._console.summarise(records)
        if has_faults := self._kept.log(self._console.title) or has_faults:
            logger.info("The cells' logs are in %s/ until the next run.", self._run)
        return has_faults

    def _on_exit(self) -> None:
        if self._display:
            self._display.close()
        if disk_errors.FILTER.has_failed:
            return
        try:
            with exit_on_bad_input():
                if not self._has_summarised and not self._plan.tasks:  # Snakemake had nothing to do
                    self._summarise()
                page = self._study.folder / "index.html"
                if page.exists() and not self._is_page_outdated:
                    print(f"Report: {page.absolute()}")
        except SystemExit:
            os._exit(2)  # Python ignores a SystemExit at this stage

    def _jobs(self, wildcards: Any) -> list[Job]:
        if self._in_job:
            return runs.read_jobs(wildcards.run, wildcards.cell)
        return self._plan.tasks[wildcards.cell].jobs

    def _runs_in_parallel(self, wildcards: Any) -> bool:
        """Return whether a task takes one of several GPUs, leaving the others to other tasks."""
        return self._plan.parallel_gpus > 1 and bool(self._jobs(wildcards)[0]["candidate_gpus"])

    @property
    def _study_sources(self) -> tuple[list[Path], str]:
        """The study's files, and the JSON of what `--config` sets."""
        settings = self._workflow.config_settings
        named = [Path(os.environ[STUDY_VARIABLE])] if STUDY_VARIABLE in os.environ else []
        paths = [*named, *settings.configfiles] or [shipped.studies()["default"]]
        overrides = json.dumps(dict(settings.config), default=str, ensure_ascii=False)
        return paths, overrides if settings.config else ""

    @cached_property
    def _plan(self) -> Plan:
        """The plan. It is made when Snakemake builds the DAG, when its options are known."""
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
                self._check_disks()
                runs.lock()
        dag = workflow.dag_settings
        forced = [k.rule for k in KINDS.values() if dag.forceall or k.rule in dag.forcerun]
        plan = make_plan(study, cells, self._included, forced)
        self._console = Console(cells)
        for warning in plan.warnings:
            logger.warning("%s", warning)
        if workflow.execution_settings:
            shares = forecast.shares(plan)
            logger.info("%s", forecast.announcement(plan, shares) or "Nothing to measure.")
            if workflow.dryrun:
                self._console.list_jobs(plan.jobs)
            elif executing:
                with exit_on_bad_input():
                    self._prepare(plan, cells, destination, is_forced=bool(forced))
                self._start_display(plan, [share.seconds for share in shares])
                if workflow.execution_settings.no_hooks:
                    self.on_start()
        return plan

    def _refuse_unsupported(self) -> None:
        if self._deployment - {"CONDA"}:
            advice = "a cluster's modules go in config/site.yaml"
            raise BadInput(f"--sdm takes only conda here; {advice}")
        if not (self._workflow.local_exec or self._is_slurm):
            raise BadInput("cells run here or with --profile slurm, and through no other executor")

    def _check_disks(self) -> None:
        """Raise an error now if a folder cannot be written, and not after hours of measuring."""
        report = self._study.folder
        if sys.getfilesystemencoding() == "ascii" and not report.name.isascii():
            advice = "set PYTHONUTF8=1, or use `kernelwatt run`"
            raise BadInput(f"this locale has only ASCII, so {report} cannot be written: {advice}")
        folders = [store.FOLDER, manifest.RUNS, history.ROOT / report.name, report]
        disk.check(*folders, disk_errors.SNAKEMAKE_FOLDER)
        disk_errors.FILTER.folders = folders

    def _prepare(
        self, plan: Plan, cells: list[Cell], destination: Destination, is_forced: bool
    ) -> None:
        """Write what the jobs will read, and set up Snakemake's executor."""
        study = self._study
        destination.prepare(has_jobs=bool(plan.tasks) or not plan.bundle_is_current)
        self._note_usage = partial(self._remember, cells, plan, destination)
        self._note_usage()
        runs.save_earlier_records(study.folder, plan, is_forced)
        runs.write_jobs(plan, self._run)
        parse_cache.save()
        self._kept = KeptRecordsSummary(plan.tasks.values(), self._run)
        if not plan.has_energy:  # an earlier version of the study may have had some
            for name in ENERGY_OUTPUTS:
                (study.folder / name).unlink(missing_ok=True)
        if not self._is_slurm:
            self._workflow.register_resource("local_gpus", plan.parallel_gpus)
        elif plan.tasks:
            patches.patch_on_login_node()
            settings = self._workflow.executor_settings
            labels = (settings.jobname_prefix or "")[:30], orphans.mark(self._run)
            settings.jobname_prefix = "_".join(filter(None, labels))

    def _remember(self, cells: list[Cell], plan: Plan, destination: Destination) -> None:
        in_use = usage.files_of(cells, [name for name, _ in plan.manifest["cells"]])
        usage.remember(self._study.name, *self._study_sources, destination, in_use)

    def _start_display(self, plan: Plan, expected_s: list[float]) -> None:
        if plan.tasks:
            self._display = ProgressDisplay(plan, self._run, expected_s, self._console.title)
        atexit.register(self._on_exit)


def _resource(requests: Callable[[str], dict[str, Any]], name: str) -> Callable[[Any], object]:
    return lambda wildcards: requests(wildcards.cell)[name]


def _asks_for_slurm(workflow: Any) -> bool:
    """Parse the command line again, because Snakemake tells a Snakefile nothing of the executor."""
    from snakemake.cli import parse_args

    if workflow.resource_settings.nodes is not None:  # Slurm needs --jobs
        with redirect_stderr(io.StringIO()), suppress(SystemExit):
            return bool(parse_args(None)[1].executor == "slurm")
    return False

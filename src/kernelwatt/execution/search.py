"""Run a search: build and try its variants, and then measure its finalists as ordinary cells.

The caller holds the whole machine's lock. Builds run in parallel, but never during a trial.
"""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import IO

from kernelwatt.api.errors import BadInput
from kernelwatt.catalog.tunables import Space, problem_variables
from kernelwatt.execution import (
    builder,
    kept_records,
    progress,
    replanning,
    source_guard,
    supervisor,
)
from kernelwatt.execution.search_journal import Journal
from kernelwatt.execution.trial_process import TrialProcess
from kernelwatt.measure.job import Job, builds_of, plugins_of
from kernelwatt.measure.tuning import finalists
from kernelwatt.measure.tuning.strategy import Strategy
from kernelwatt.measure.tuning.trial import BUDGET_SHARE, trial_of
from kernelwatt.planning import provenance
from kernelwatt.records.kinds import CELL, PROFILE
from kernelwatt.records.schema import Outcome, Record
from kernelwatt.records.search import Search, Trial, Variant
from kernelwatt.runtimes.device import Device

logger = logging.getLogger(__name__)


class SearchJob:
    """One search on its real device. `run` is the run's folder, and `log` gets the output."""

    def __init__(self, job: Job, device: Device, run: Path, log: IO[str]) -> None:
        self._job, self._device, self._run, self._log = job, device, run, log
        self._built: set[str] = set()
        self._journal: Journal | None = None
        record = job["record"]
        protocol, self._default = record["protocol"], record["default_tunables"]
        space = Space(protocol["space"], tuple(protocol["restrictions"]))
        variables = problem_variables(record["n"], record["precision"], record["params"])
        self._allowed = partial(space.with_default_first, self._default, variables)

    def run(self) -> Record:
        """Search, or go on with a search that was interrupted. Store and return its record."""
        start_s = time.monotonic()
        try:
            outcome, added = self._search()
        except BadInput as error:  # a restriction or a value fails for only some variants
            outcome, added = Outcome(status="failed", reason=str(error)), {}
        record = source_guard.with_added_files(supervisor.record_of(self._job, outcome), added)
        record["wall_s"] = round(time.monotonic() - start_s, 3)
        kept_records.save_unless_worse(self._job["name"], record, self._run)
        if self._journal:
            self._journal.remove()
        return record

    def _search(self) -> tuple[Outcome, dict[str, str]]:
        job, added = self._job, dict[str, str]()
        outcome: Outcome
        if not job["forced"] and (stored := kept_records.ok_record(job["name"])):
            outcome = stored  # its trials stand, and only the finalists need measuring
        else:
            outcome, added = source_guard.run(job, self._try_variants, self._log)
        if "search" not in outcome:
            return outcome, added
        search, trials = outcome["search"], outcome["trials"]
        stages = [partial(self._measure, own, search["started_at"]) for own in job["templates"]]
        objective = job["record"]["protocol"]["name"]
        if not (chosen := finalists.choose(trials, self._default, objective, stages)):
            return finalists.without_finalists(trials), added
        search["finalists"] = chosen
        return Outcome(status="ok", reason="", search=search, trials=trials), added

    def _try_variants(self) -> Outcome:
        """Try the variants. The outcome's `search` has no finalists yet."""
        job, start_s = self._job, time.monotonic()
        self._journal = journal = Journal(job)
        if journal.trials:
            message = "Going on with the %d trials of the search of %s that started at %s."
            logger.info(message, len(journal.trials), job["record"]["backend"], journal.started_at)
        variants = self._allowed()
        strategy = Strategy(variants, job["record"]["protocol"]["max_variants"])
        with ExitStack() as stack:
            process = None
            if not ("program" in job or job["launcher"]):
                process = stack.enter_context(closing(TrialProcess(job, journal.folder, self._log)))
            meanwhile = ThreadPoolExecutor(1)
            stack.callback(meanwhile.shutdown, wait=False)  # after a signal, wait for no compiler
            for batch in strategy.batches(journal.trials):
                self._show(f"building {len(batch)} variants")
                built = meanwhile.submit(self._built_jobs, job["templates"][0], batch)
                if process:
                    process.start()
                for own in built.result():
                    self._show(f"variant {len(journal.trials) + 1} of {strategy.count}")
                    journal.add(self._try(own, process))
        search = Search(
            finalists=[],
            variants=len(variants),
            started_at=journal.started_at,
            trials_s=round(time.monotonic() - start_s, 3),
        )
        return Outcome(status="ok", reason="", search=search, trials=journal.trials)

    def _try(self, job: Job, process: TrialProcess | None) -> Trial:
        """Try one variant in the shared process, or without one as a cell with a small budget."""
        record = job["record"]
        variant = record["tunables"]
        if record["status"] == "skipped":
            trial = trial_of(variant, record)
        elif failure := builder.failure(job):
            trial = trial_of(variant, failure)
        elif process:
            trial = process.run(variant, job["build"]["library"] if job["build"] else "")
        else:
            budget_s = BUDGET_SHARE * record["protocol"]["budget_s"]
            record["protocol"] = {**record["protocol"], "name": CELL.protocols[0]}
            record["protocol"]["budget_s"] = budget_s
            trial = trial_of(variant, supervisor.supervise(job, self._log))
        if trial["status"] == "failed":
            supervisor.rule_out_other_causes(job, self._run)
        folders = [plugin.folder for plugin in plugins_of(job)]
        return {**trial, "reason": provenance.publishable(trial["reason"], folders)}

    def _measure(self, template: Job, started_at: str, variant: Variant) -> Outcome:
        """Measure a finalist as the template says, unless that was done since the search began."""
        [job] = self._built_jobs(template, [variant])
        record = kept_records.ok_record(job["name"])
        is_recent = record and record.get("measured_at", "") >= started_at
        if not (record and is_recent) or template["forced"]:
            self._show("measuring the finalists")
            record = supervisor.supervise(job, self._log)
            if record["status"] == "failed":
                supervisor.rule_out_other_causes(job, self._run)
            kept_records.save_unless_worse(job["name"], record, self._run)
        # A profiler's failure says nothing against the variant.
        return Outcome(status="ok", reason="") if PROFILE.matches(record) else record

    def _built_jobs(self, template: Job, variants: list[Variant]) -> list[Job]:
        """Return the template's job for each variant, after doing all their builds in parallel."""
        jobs = [replanning.replanned(template, self._device, variant) for variant in variants]
        wanted = (job for job in jobs if job["record"]["status"] != "skipped")
        builds = {b["name"]: b for job in wanted for b in builds_of(job)}
        due = [build for name, build in builds.items() if name not in self._built]
        self._built.update(builds)  # one that failed is not tried again
        self._log.write(builder.build_all_missing(due))
        self._log.flush()
        return jobs

    def _show(self, text: str) -> None:
        progress.append(self._run, progress.CellEvent(self._job["name"], detail=text))

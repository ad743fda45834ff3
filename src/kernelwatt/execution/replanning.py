"""Plan a job again in the worker: for a node's real device, or for another variant."""

from kernelwatt.catalog import params
from kernelwatt.catalog.discovery import catalog, ceilings
from kernelwatt.catalog.entries import WorkloadEntry
from kernelwatt.catalog.programs.entries import ProgramWorkload
from kernelwatt.measure.job import Job, plugins_of
from kernelwatt.planning import provenance
from kernelwatt.planning.cell import Cell
from kernelwatt.planning.jobs import job_for
from kernelwatt.planning.record_names import name_of
from kernelwatt.planning.searches import for_variant
from kernelwatt.records.key import Axes
from kernelwatt.records.kinds import CEILING, KINDS
from kernelwatt.records.search import Variant
from kernelwatt.runtimes.device import Device


def replanned(planned: Job, device: Device, variant: Variant | None = None) -> Job:
    """Return the job for this device and, if given, this variant. It keeps the planner's hashes.

    Raises:
        BadInput: There is no such launcher, or an input file has changed.
        KeyError: The workload or the backend is gone from its plugin.
    """
    record = planned["record"] if variant is None else for_variant(planned["record"], variant)
    protocol, remote, workload = record["protocol"], planned["remote"], _workload(planned)
    cell = Cell(
        workload,
        workload.backends[record["backend"]],
        params.problem_of(workload.problem, record, planned["inputs"]),
        device,
        protocol["name"],
        protocol["budget_s"],
        planned["timeout_s"],
        kind=KINDS[record["kind"]],
        interval_s=protocol.get("interval_s"),
        axes=Axes.of(record),
        nodes=remote["nodes"] if remote else 1,
        repeat=record["repeat"],
        reference_axes=Axes.of(planned.get("reference_axes", record)),
    )
    job = job_for(cell)
    job["name"] = planned["name"] if variant is None else name_of(record)
    _expect_planned_sources(job, planned)
    job["forced"], job["remote"] = planned["forced"], remote
    new = job["record"]
    new["protocol"] = protocol
    new["source_hash"], new["environment_hash"] = record["source_hash"], record["environment_hash"]
    new["provenance"]["commit"] = record["provenance"]["commit"]
    new["provenance"]["sources"] = record["provenance"]["sources"]
    if "code" in record["provenance"]:
        new["provenance"]["code"] = record["provenance"]["code"]
    if remote:
        new["provenance"] |= provenance.of_remote(remote)
    if "templates" in planned:
        job["templates"], job["build"] = planned["templates"], None
        job.pop("program_builds", None)
    return job


def _workload(job: Job) -> WorkloadEntry:
    if "definition" in job:
        return ProgramWorkload(job["definition"])
    known = ceilings() if CEILING.matches(job["record"]) else catalog(plugins_of(job))
    return known[job["record"]["workload"]]


def _expect_planned_sources(job: Job, planned: Job) -> None:
    """Make the job fail unless both this node and the planner read the bytes that will run.

    The job's library and its compile cache come from what this node read.
    """
    here = job["sources"]
    if "program" in job and job["record"].get("tunables") != planned["record"].get("tunables"):
        return  # another variant may run other installed programs
    job["sources"] = {n: own if here.get(n) == own else "" for n, own in planned["sources"].items()}
    if job["plugin"] and planned["plugin"]:
        # A module or a conda environment may put another copy of a package in its place.
        for name, package in job["plugin"]["editable"].items():
            expected = planned["plugin"]["editable"].get(name)
            if expected and expected["places"] == package["places"]:
                package.update(expected)

"""Set up a job on a cluster's node or in a conda environment, which the planner cannot inspect.

The cell is planned again from the real device and compilers, and keeps the planner's record name.
"""

import os

from kernelwatt.api.errors import BadInput
from kernelwatt.catalog import params
from kernelwatt.catalog.discovery import catalog, ceilings
from kernelwatt.catalog.entries import WorkloadEntry
from kernelwatt.catalog.programs.entries import ProgramWorkload
from kernelwatt.execution import builder, locks
from kernelwatt.execution.slurm import modules
from kernelwatt.measure.job import Job, Remote, builds_of, plugins_of
from kernelwatt.planning import provenance
from kernelwatt.planning.cell import Cell
from kernelwatt.planning.jobs import job_for
from kernelwatt.records import device_names
from kernelwatt.records.key import Axes
from kernelwatt.records.kinds import CEILING, KINDS
from kernelwatt.runtimes import devices, registry
from kernelwatt.runtimes.device import Device
from kernelwatt.runtimes.mpi import launcher

_tried: set[str] = set()
"""The builds that this job has done, so that one that fails is not repeated for each size."""


class UnsuitableNode(Exception):
    """The node or the environment lacks what the job asked for. The message says what."""


def find_device(job: Job, remote: Remote) -> Device:
    """Load the site's modules and return the job's real device, or raise UnsuitableNode."""
    try:
        modules.load(remote["modules"])
    except modules.ModuleLoadError as error:
        raise UnsuitableNode(error) from None
    if remote["launcher"]:
        os.environ[launcher.VARIABLE] = remote["launcher"]
    if job["record"]["device_kind"] == "gpu":
        return _find_gpu(job, remote)
    if remote["cores"]:  # an exclusive node gives the job more cores than it asked for
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: remote["cores"]])
    return _of_model([devices.host()], remote["model"])


def replan(planned: Job, remote: Remote, device: Device) -> Job:
    """Plan the job again for the device that `find_device` found, and do its builds.

    The planner knew only what the site file or the conda file declares. Raise UnsuitableNode if the
    node or the environment lacks something that the cell needs.
    """
    record = planned["record"]
    protocol = record["protocol"]
    try:
        workload = _workload(planned)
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
            nodes=remote["nodes"],
            repeat=record["repeat"],
            reference_axes=Axes.of(planned.get("reference_axes", record)),
        )
        job = job_for(cell)
    except (BadInput, RuntimeError) as error:  # no such launcher, or an input file has changed
        raise UnsuitableNode(error) from None
    except KeyError as error:
        reason = f"{error} is gone from its plugin, or this node cannot read the plugin's folder"
        raise UnsuitableNode(reason) from None
    job["name"] = planned["name"]
    _expect_planned_sources(job, planned)
    job["forced"], job["remote"] = planned["forced"], remote
    new = job["record"]
    new["source_hash"], new["environment_hash"] = record["source_hash"], record["environment_hash"]
    new["provenance"]["commit"] = record["provenance"]["commit"]
    new["provenance"]["sources"] = record["provenance"]["sources"]
    if "code" in record["provenance"]:
        new["provenance"]["code"] = record["provenance"]["code"]
    new["provenance"] |= provenance.of_remote(remote)
    for build in builds_of(job) if new["status"] != "skipped" else ():
        if build["name"] not in _tried:
            with locks.building():
                builder.build_if_missing(build)
            _tried.add(build["name"])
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
    job["sources"] = {n: own if here.get(n) == own else "" for n, own in planned["sources"].items()}
    if job["plugin"] and planned["plugin"]:
        # A module or a conda environment may put another copy of a package in its place.
        for name, package in job["plugin"]["editable"].items():
            expected = planned["plugin"]["editable"].get(name)
            if expected and expected["places"] == package["places"]:
                package.update(expected)


def _find_gpu(job: Job, remote: Remote) -> Device:
    visible = devices.gpus([registry.platforms()[job["target"]["device_platform"]]])
    if not remote["is_queued"]:
        if same := [gpu for gpu in visible if gpu.name == job["record"]["device"]]:
            return same[0]
        raise UnsuitableNode(f"{job['record']['device']} is not visible from this environment")
    gpu = _of_model(visible, remote["model"])
    wanted, found = -(-job["record"]["ranks"] // remote["nodes"]), len(gpu.uuids)
    if found < wanted:
        asked = f"{wanted} GPUs of the model {remote['model']} on each node"
        raise UnsuitableNode(f"the job asked for {asked}, and got {found}")
    return gpu


def _of_model(found: list[Device], model: str) -> Device:
    for device in found:
        if not device.absent and (not model or device_names.is_model(model, device.name)):
            return device
    names = ", ".join(device.absent or device.name for device in found)
    raise UnsuitableNode(f"the job asked for {model}, but landed on a node with {names}")

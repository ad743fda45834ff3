"""Take up a job on a cluster's node or in a conda environment, where the planner cannot see.

The cell is made again from what is really there, and keeps the name that the planner gave it.
"""

import os

from kernelwatt.api.errors import BadInput
from kernelwatt.catalog import params
from kernelwatt.catalog.discovery import catalog
from kernelwatt.catalog.entries import ceilings
from kernelwatt.execution import builder, locks
from kernelwatt.execution.slurm import modules
from kernelwatt.measure.job import Job, Remote, plugins_of
from kernelwatt.planning import identity, provenance
from kernelwatt.planning.cell import Cell
from kernelwatt.planning.plan import BUILDS
from kernelwatt.records import device_names
from kernelwatt.runtimes import devices
from kernelwatt.runtimes.devices import Device
from kernelwatt.runtimes.mpi import launcher


class Unfit(Exception):
    """This place is not what the job asked for."""


def find_device(job: Job, away: Remote) -> Device:
    try:
        modules.load(away["modules"])
        if away["launcher"]:
            os.environ[launcher.VARIABLE] = away["launcher"]
        if job["record"]["device_kind"] == "gpu":
            return _card(job, away)
        if away["cores"]:  # an exclusive node has more than it asked for
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: away["cores"]])
        return _of_model([devices.host()], away)
    except modules.Unloaded as error:
        raise Unfit(error) from None


def take_up(planned: Job, away: Remote, device: Device) -> Job:
    """With its library built. Raises Unfit."""
    record = planned["record"]
    protocol = record["protocol"]
    try:
        known = ceilings() if record["kind"] == "ceiling" else catalog(plugins_of(planned))
        workload = known[record["workload"]]
        cell = Cell(
            workload,
            workload.backends[record["backend"]],
            params.problem_of(workload.problem, record, planned["inputs"]),
            device,
            protocol["name"],
            protocol["budget_s"],
            planned["timeout_s"],
            kind=record["kind"],
            interval_s=protocol.get("interval_s"),
            ranks=record["ranks"],
            nodes=away["nodes"],
            repeat=record["repeat"],
        )
        job = identity.job_for(cell, BUILDS)
    except (BadInput, RuntimeError) as error:  # no such launcher, or an input file has changed
        raise Unfit(error) from None
    except KeyError as error:
        raise Unfit(
            f"{error} is gone from its plugin, or that is out of this node's reach"
        ) from None
    job["name"], job["sources"] = planned["name"], planned["sources"]
    job["forced"], job["away"] = planned["forced"], away
    own = job["record"]
    own["source_hash"], own["environment_hash"] = record["source_hash"], record["environment_hash"]
    own["provenance"]["commit"] = record["provenance"]["commit"]
    own["provenance"]["sources"] = record["provenance"]["sources"]
    own["provenance"] |= provenance.of_place(away)
    if (build := job["build"]) and own["status"] != "skipped":
        with locks.building():
            builder.build_if_missing(build)
    return job


def _card(job: Job, away: Remote) -> Device:
    if not away["is_queued"]:
        known = devices.gpus() if job["uuid"] else devices.all_gpus()
        if same := [card for card in known if card.name == job["record"]["device"]]:
            return same[0]
        raise Unfit(f"{job['record']['device']} is out of this environment's reach")
    card = _of_model(devices.gpus(), away)
    wanted, found = -(-job["record"]["ranks"] // away["nodes"]), len(card.uuids)
    if found < wanted:
        raise Unfit(f"the job asked for {wanted} cards of {away['model']} a node, and got {found}")
    return card


def _of_model(found: list[Device], away: Remote) -> Device:
    model = away["model"]
    for device in found:
        if not device.absent and (not model or device_names.is_model(model, device.name)):
            return device
    names = ", ".join(device.absent or device.name for device in found)
    raise Unfit(f"the job asked for {model}, but landed on a node with {names}")

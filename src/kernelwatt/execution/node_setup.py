"""Set up a job on a cluster's node or in a conda environment, which the planner cannot inspect.

The cell is planned again from the real device and compilers, and keeps the planner's record name.
"""

import os

from kernelwatt.api.errors import BadInput
from kernelwatt.execution import builder, locks
from kernelwatt.execution.replanning import replanned
from kernelwatt.execution.slurm import modules
from kernelwatt.measure.job import Job, Remote, builds_of
from kernelwatt.records import device_names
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


def replan(planned: Job, device: Device) -> Job:
    """Plan the job again for the device that `find_device` found, and do its builds.

    The planner knew only what the site file or the conda file declares. Raise UnsuitableNode if the
    node or the environment lacks something that the cell needs.
    """
    try:
        job = replanned(planned, device)
    except (BadInput, RuntimeError) as error:  # no such launcher, or an input file has changed
        raise UnsuitableNode(error) from None
    except KeyError as error:
        reason = f"{error} is gone from its plugin, or this node cannot read the plugin's folder"
        raise UnsuitableNode(reason) from None
    for build in builds_of(job) if job["record"]["status"] != "skipped" else ():
        if build["name"] not in _tried:
            with locks.building():
                builder.build_if_missing(build)
            _tried.add(build["name"])
    return job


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

"""List this machine's OpenCL devices, without loading a driver into the planner."""

import json
import re
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from kernelwatt.runtimes.device import Device


class Listing(NamedTuple):
    """One device, as one OpenCL driver lists it."""

    kind: str
    name: str
    uuid: str
    memory_bytes: int
    driver: str


class SearchResult(NamedTuple):
    """The devices that OpenCL lists, or the error that kept it from listing any."""

    listings: list[Listing]
    error: str = ""


@cache
def search() -> SearchResult:
    """List the devices in another process, because a broken driver may crash whoever loads it."""
    if find_spec("pyopencl") is None:
        return SearchResult([], "pyopencl is not installed")
    command = [sys.executable, "-P", str(Path(__file__).with_name("probe.py"))]
    try:
        reply = subprocess.run(
            command, capture_output=True, check=True, timeout=60, text=True, errors="replace"
        )
        last_line = reply.stdout.strip().rpartition("\n")[2]  # drivers print too
        return SearchResult([Listing(**listing) for listing in json.loads(last_line)])
    except (subprocess.SubprocessError, ValueError) as error:
        stderr = error.stderr if isinstance(error, subprocess.CalledProcessError) else ""
        if raised := re.findall(r"^\w*Error\b", stderr, re.MULTILINE):
            return SearchResult([], f"pyopencl does not load ({raised[-1]})")
        return SearchResult([], "an OpenCL driver crashed or hung when asked for devices")


def gpu_models() -> list[Listing]:
    """Return the first GPU of each model. Two drivers may list one GPU, under different names."""
    models: list[Listing] = []
    for listing in search().listings:
        seen = any(_model(m) == _model(listing) or m.uuid == listing.uuid != "" for m in models)
        if listing.kind == "gpu" and not seen:
            models.append(listing)
    return models


def listing_for(device: Device) -> Listing | None:
    """Return OpenCL's listing of a device. GPUs match by UUID if both have one, or else by name."""
    for listing in search().listings:
        if device.uuid and listing.uuid:
            is_same = listing.uuid[4:] == device.uuid[4:]  # after "GPU-" or "MIG-"
        else:
            is_same = listing.name == device.name
        if listing.kind == device.kind and (device.kind == "cpu" or is_same):
            return listing
    return None


def _model(listing: Listing) -> str:
    """Return the name without the prefix and the driver's name that Mesa adds."""
    return re.sub(r"^Mesa | \(.*\)$", "", listing.name)

"""The OpenCL devices of this machine, as the planner sees them."""

import json
import re
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple


class Listing(NamedTuple):
    kind: str
    name: str
    uuid: str
    memory_bytes: int
    driver: str


class Found(NamedTuple):
    listings: list[Listing]
    trouble: str = ""


@cache
def found() -> Found:
    """Asked in another process, since a broken driver may crash whoever loads it."""
    if find_spec("pyopencl") is None:
        return Found([], "pyopencl is not installed")
    command = [sys.executable, "-P", str(Path(__file__).with_name("probe.py"))]
    try:
        reply = subprocess.run(command, capture_output=True, check=True, timeout=60)
        last_line = reply.stdout.strip().rpartition(b"\n")[2]  # drivers print too
        return Found([Listing(**listing) for listing in json.loads(last_line)])
    except (subprocess.SubprocessError, ValueError) as error:
        said = (getattr(error, "stderr", None) or b"").decode(errors="replace")
        if raised := re.findall(r"^\w*Error\b", said, re.MULTILINE):
            return Found([], f"pyopencl does not load ({raised[-1]})")
        return Found([], "an OpenCL driver crashed or hung when asked for devices")


def cards() -> list[Listing]:
    """The first GPU of each model. Two platforms may list one card, and under two names."""
    models: list[Listing] = []
    for listing in found().listings:
        seen = any(_model(m) == _model(listing) or m.uuid == listing.uuid != "" for m in models)
        if listing.kind == "gpu" and not seen:
            models.append(listing)
    return models


def _model(listing: Listing) -> str:
    """Without what Mesa adds: its own name before, and its driver's behind."""
    return re.sub(r"^Mesa | \(.*\)$", "", listing.name)


def listing_for(kind: str, name: str, uuid: str) -> Listing | None:
    """Where OpenCL lists the CPU, or a card: by UUID where both sides know one."""
    for listing in found().listings:
        is_same = listing.uuid[4:] == uuid[4:] if uuid and listing.uuid else listing.name == name
        if listing.kind == kind and (kind == "cpu" or is_same):
            return listing
    return None

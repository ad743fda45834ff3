"""Devices as the planner sees them, and how it finds this machine's."""

import json
import subprocess
import sys
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from kernelwatt.runtimes.cuda import probe
from kernelwatt.runtimes.host import cpu
from kernelwatt.runtimes.node_pool import NodePool
from kernelwatt.runtimes.opencl import discovery as opencl

DeviceKind = Literal["cpu", "gpu"]
KINDS_OF_RUNTIME: dict[str, tuple[DeviceKind, ...]] = {
    "host": ("cpu",),
    "mpi": ("cpu",),
    "cuda": ("gpu",),
    "mpi_cuda": ("gpu",),
    "opencl": ("gpu", "cpu"),
}


@dataclass(frozen=True)
class Device:
    kind: DeviceKind
    name: str
    memory_bytes: int = 0
    """0 if only its node knows."""
    absent: str = ""
    """Why no cell can run on it, if none can."""
    cores: int = 0
    uuid: str = ""
    architecture: int = 0
    """Compute capability times ten."""
    cuda: int = 0
    """The newest major version of CUDA that the driver runs, or 0 if CUDA does not see it."""
    driver: str = ""
    twins: tuple[str, ...] = ()
    """The UUIDs of the other cards of its model."""
    pool: NodePool | None = None
    """On a cluster, the nodes that have it. Its name and its CUDA are then the site's word."""
    conda: str = ""
    """The environment in envs/ that its cells run in, if not in this Python."""

    @property
    def uuids(self) -> list[str]:
        """Of all the cards of its model, its own first."""
        return [self.uuid, *self.twins] if self.uuid else []

    @property
    def is_away(self) -> bool:
        """Whether only a job can see what its cells run on."""
        return bool(self.pool or self.conda)

    @property
    def cuda_extra(self) -> str:
        return f"cuda{self.cuda}" if self.pool else probe.extra_for(self.cuda, self.architecture)

    @property
    def listing(self) -> opencl.Listing | None:
        """The same device, as OpenCL knows it."""
        return opencl.listing_for(self.kind, self.name, self.uuid)


@cache
def host() -> Device:
    return Device("cpu", cpu.model(), cpu.total_bytes(), cores=cpu.usable_cores())


@cache
def gpus() -> list[Device]:
    """CUDA's first card of each model; without any, one absent device that says why."""
    try:
        # In another process, so that a broken driver cannot take the planner down with it.
        reply = subprocess.run(
            [sys.executable, "-I", "-S", probe.__file__],
            capture_output=True,
            check=True,
            timeout=60,
        )
        found = json.loads(reply.stdout)
    except (subprocess.SubprocessError, ValueError):
        found = {"cards": [], "problem": "the NVIDIA driver crashed or hung when asked for cards"}
    models: dict[str, Device] = {}
    for card in found["cards"]:
        first = models.setdefault(card["name"], Device("gpu", **card))
        # One name can stand for cards of two sizes and speeds, as with the RTX 3080.
        is_alike = abs(card["memory_bytes"] - first.memory_bytes) < first.memory_bytes / 50
        if is_alike and card["uuid"] != first.uuid:
            models[first.name] = replace(first, twins=(*first.twins, card["uuid"]))
    return list(models.values()) or [Device("gpu", "gpu", absent=f"no GPU: {found['problem']}")]


def all_gpus() -> list[Device]:
    """Those, and the models that only OpenCL sees."""
    cuda = [card for card in gpus() if not card.absent]
    known = {listing.name for card in cuda if (listing := card.listing)} | {c.name for c in cuda}
    others = [card for card in opencl.cards() if card.name not in known]
    return cuda + [Device("gpu", card.name, card.memory_bytes) for card in others] or gpus()


def select(wanted: str, with_opencl: bool = True) -> list[Device]:
    """The devices that a study means by `auto`, `cpu`, `gpu` or a part of a model's name.

    Loading OpenCL's drivers is slow, so `auto` and `gpu` can do without.
    """
    word = wanted.casefold()
    if word == "cpu":
        return [host()]
    if word in ("gpu", "auto"):
        return [host()] * (word == "auto") + (all_gpus() if with_opencl else gpus())
    return named(wanted, [device for device in (host(), *all_gpus()) if not device.absent])


def named(wanted: str, here: list[Device]) -> list[Device]:
    word = wanted.casefold()
    exact = [device for device in here if device.name.casefold() == word]
    # Whole words only, or A10 would select an A100.
    partly = [device for device in here if _words(word) in _words(device.name.casefold())]
    names = ", ".join(device.name for device in here)
    reason = f"no device here is named {wanted}; found: {names}"
    return exact or partly or [Device("gpu", wanted, absent=reason)]


def _words(text: str) -> str:
    return " " + " ".join(text.replace("-", " ").split()) + " "

"""The devices of this machine, as the planner sees them."""

import json
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from typing import Literal

from kernelwatt.runtimes import cpu
from kernelwatt.runtimes.cuda import probe

Kind = Literal["cpu", "gpu"]
KIND_OF_RUNTIME: dict[str, Kind] = {"host": "cpu", "cuda": "gpu"}


@dataclass(frozen=True)
class Device:
    kind: Kind
    name: str
    memory_bytes: int = 0
    absent: str = ""
    """Why no cell can run on it, if none can."""
    cores: int = 0
    uuid: str = ""
    architecture: int = 0
    """Compute capability times ten."""
    cuda: int = 0
    """The newest major version of CUDA that the driver runs."""
    driver: str = ""

    @property
    def cuda_extra(self) -> str:
        return probe.extra_for(self.cuda, self.architecture)


@cache
def host() -> Device:
    return Device("cpu", cpu.model(), cpu.total_bytes(), cores=cpu.usable_cores())


@cache
def gpus() -> list[Device]:
    """The first card of each model; without any, one absent device that says why."""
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
        models.setdefault(card["name"], Device("gpu", **card))
    return list(models.values()) or [Device("gpu", "gpu", absent=f"no GPU: {found['problem']}")]


def select(wanted: str) -> list[Device]:
    """The devices that a study means by `auto`, `cpu`, `gpu` or a part of a model's name."""
    word = wanted.casefold()
    if word == "cpu":
        return [host()]
    if word == "gpu":
        return gpus()
    if word == "auto":
        return [host(), *gpus()]
    here = [device for device in (host(), *gpus()) if not device.absent]
    exact = [device for device in here if device.name.casefold() == word]
    # Whole words only, or A10 would select an A100.
    partly = [device for device in here if _words(word) in _words(device.name.casefold())]
    names = ", ".join(device.name for device in here)
    reason = f"no device here is named {wanted}; found: {names}"
    return exact or partly or [Device("gpu", wanted, absent=reason)]


def _words(text: str) -> str:
    return " " + " ".join(text.replace("-", " ").split()) + " "

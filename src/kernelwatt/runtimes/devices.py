"""Find this machine's devices, and select those that a study names."""

from collections.abc import Collection
from functools import cache

from kernelwatt.runtimes import registry
from kernelwatt.runtimes.device import Device
from kernelwatt.runtimes.host import cpu
from kernelwatt.runtimes.platform import Platform


@cache
def host() -> Device:
    """Return this machine's CPU."""
    return Device("cpu", cpu.model(), cpu.total_bytes(), platform="host", cores=cpu.usable_cores())


def gpus(platforms: Collection[Platform] = ()) -> list[Device]:
    """Return one device for each GPU model, or one absent device that says why there is none.

    Loading a platform's drivers can be slow, so this asks only CUDA and the given platforms.
    """
    present: list[Device] = []
    absent: list[Device] = []
    for platform in registry.platforms().values():
        if platform.is_always_searched or platform in platforms:
            for gpu in platform.find_gpus(present):
                (absent if gpu.absent else present).append(gpu)
    return present or absent[:1]


def all_gpus() -> list[Device]:
    """Return the GPU models that any platform finds."""
    return gpus(registry.platforms().values())


def select(wanted: str, platforms: Collection[Platform] = ()) -> list[Device]:
    """Return the devices that a study means by `auto`, `cpu`, `gpu` or words of a model's name.

    `auto` and `gpu` cover the GPUs that `gpus(platforms)` finds.
    """
    match wanted.casefold():
        case "cpu":
            return [host()]
        case "gpu":
            return gpus(platforms)
        case "auto":
            return [host(), *gpus(platforms)]
    return named(wanted, [device for device in (host(), *all_gpus()) if not device.absent])


def named(wanted: str, candidates: list[Device]) -> list[Device]:
    """Return the candidates whose name is or contains `wanted`, or else an absent device.

    Only whole words match, so that "A10" does not select an A100.
    """
    word = wanted.casefold()
    exact = [device for device in candidates if device.name.casefold() == word]
    partial = [device for device in candidates if _words(word) in _words(device.name.casefold())]
    names = ", ".join(device.name for device in candidates)
    reason = f"no device here is named {wanted}; found: {names}"
    return exact or partial or [Device("gpu", wanted, absent=reason)]


def _words(text: str) -> str:
    return " " + " ".join(text.replace("-", " ").split()) + " "

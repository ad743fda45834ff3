"""`kernelwatt doctor`."""

import json
import platform
import shutil
import sys
from collections.abc import Iterator
from typing import NamedTuple

from tabulate import tabulate

from kernelwatt.api.errors import BadInput
from kernelwatt.catalog import packages
from kernelwatt.catalog.entries import workloads
from kernelwatt.catalog.environment import environment
from kernelwatt.config import site
from kernelwatt.execution.slurm import client
from kernelwatt.execution.slurm.draft import draft
from kernelwatt.measure.profilers import finding as profilers
from kernelwatt.records.files import write_atomically
from kernelwatt.runtimes import devices
from kernelwatt.runtimes.compiling import NoCompiler
from kernelwatt.runtimes.cuda import nvcc
from kernelwatt.runtimes.devices import Device
from kernelwatt.runtimes.mpi import launcher
from kernelwatt.runtimes.opencl import boost
from kernelwatt.runtimes.opencl import discovery as opencl

# What to look for where there is no card to go by.
_ANY_CARD = Device("gpu", "gpu", architecture=80, cuda=13)
_DRIVER_FIX = "on a machine with an NVIDIA card: sudo apt install nvidia-driver (see nvidia-smi)"
_OPENCL_FIX = "your card maker's OpenCL driver, or for the CPU: sudo apt install pocl-opencl-icd"
_CUDA_12_FIX = "conda install -c conda-forge 'cuda-nvcc=12' 'libcurand-dev<10.4'"


class Diagnosis(NamedTuple):
    what: str
    ok: bool
    detail: str
    fix: str = ""


def show(as_json: bool) -> None:
    found = list(findings())
    if as_json:
        print(json.dumps([finding._asdict() for finding in found]))
        return
    rows = [(f.what, "ok" if f.ok else "missing", f.detail) for f in found]
    print(tabulate(rows, tablefmt="plain", maxcolwidths=[None, None, 74], disable_numparse=True))
    for fix in dict.fromkeys(finding.fix for finding in found if finding.fix):
        print(f"\nTo add {', '.join(f.what for f in found if f.fix == fix)}:\n  {fix}")


def write_draft() -> None:
    if not (nodes := client.nodes(with_hidden=False)):
        raise BadInput("sinfo lists no node that you may use")
    if site.path().exists():
        print(f"{site.path()} exists, so the draft is only shown.", file=sys.stderr)
        print(draft(nodes), end="")
        return
    try:
        write_atomically(site.path(), draft(nodes).encode())
    except OSError as error:
        raise BadInput(f"{site.path()}: cannot be written: {error.strerror}") from None
    print(f"Wrote {site.path()}. Check its models, and add your account and modules.")


def findings() -> Iterator[Diagnosis]:
    host, gpus = devices.host(), devices.gpus()
    cards = [card for card in gpus if not card.absent]
    oldest = min(cards, key=lambda card: card.architecture, default=_ANY_CARD)
    install = packages.install_command(oldest.cuda_extra)

    yield Diagnosis("python", True, platform.python_version())
    yield Diagnosis(
        "CPU", True, f"{host.name}, {host.cores} cores, {host.memory_bytes / 1e9:.0f} GB"
    )
    for card in gpus:
        if card.absent:
            yield Diagnosis("GPU", False, card.absent, _DRIVER_FIX)
        else:
            facts = f"sm_{card.architecture}, {card.memory_bytes / 1e9:.0f} GB"
            yield Diagnosis("GPU", True, f"{card.name}, {facts}, driver {card.driver}")
    for module, package in packages.BY_MODULE.items():
        if skip_reason := packages.skip_reason(frozenset([module]), oldest.cuda_extra):
            fix = packages.install_command(package.extra or oldest.cuda_extra)
            yield Diagnosis(module, False, skip_reason, fix)
        else:
            name = next(filter(packages.version, package.names))
            yield Diagnosis(module, True, f"{name} {packages.version(name)}")
    yield _launcher(packages.install_command("mpi"))
    yield _nvcc(oldest, install if oldest.cuda_extra == "cuda13" else _CUDA_12_FIX)
    yield from _opencl()
    for name in profilers.NAMES:
        if name == "nvprof" and oldest.architecture >= profilers.NVPROF_ENDS:
            continue
        if tool := profilers.find(name):
            yield Diagnosis(name, True, tool.version)
        else:
            yield Diagnosis(name, False, "needed only for 'profilers'", profilers.INSTALL[name])
    if shutil.which("sinfo") or site.path().exists():
        yield from _cluster()
    yield from _backends()


def _nvcc(card: Device, fix: str) -> Diagnosis:
    try:
        compiler = nvcc.find(card.architecture, card.cuda)
    except nvcc.NoHostCompiler as error:
        return Diagnosis("nvcc", False, str(error), "sudo apt install g++")
    except NoCompiler as error:
        return Diagnosis("nvcc", False, str(error), fix)
    return Diagnosis("nvcc", True, f"{compiler.version}, with g++ {compiler.host_version}")


def _opencl() -> Iterator[Diagnosis]:
    listings, trouble = opencl.found()
    for listing in dict.fromkeys(listings):
        yield Diagnosis("OpenCL", True, f"{listing.name}, through {listing.driver}")
    if not listings:
        yield Diagnosis("OpenCL", False, trouble or "no driver lists a device", _OPENCL_FIX)
    try:
        yield Diagnosis("Boost.Compute", True, f"Boost {boost.find()[1]['boost']}")
    except NoCompiler as error:
        yield Diagnosis("Boost.Compute", False, str(error), boost.INSTALL)


def _launcher(fix: str) -> Diagnosis:
    try:
        found = launcher.find()
    except BadInput as error:
        return Diagnosis("MPI launcher", False, str(error), f"unset {launcher.VARIABLE}")
    if found:
        return Diagnosis("MPI launcher", True, found.title)
    return Diagnosis("MPI launcher", False, "found no mpiexec", fix)


def _cluster() -> Iterator[Diagnosis]:
    try:
        declared = site.load(client.nodes())
    except BadInput as error:
        yield Diagnosis("Slurm", False, str(error))
        return
    for device in declared:
        assert device.pool
        where = f"{device.name} in {device.pool.partition}"
        each = f"{device.pool.cards} cards" if device.kind == "gpu" else f"{device.cores} cores"
        needed = frozenset(["cupy"] if device.kind == "gpu" else [])
        if skip_reason := packages.skip_reason(needed, device.cuda_extra):
            extra = min(card.cuda_extra for card in declared[1:])
            yield Diagnosis(
                "Slurm", False, f"{where}: {skip_reason}", packages.install_command(extra)
            )
        else:
            yield Diagnosis("Slurm", True, f"{where}, {each} a node")
    if not site.path().exists():
        yield Diagnosis("site", False, f"no {site.path()}", "kernelwatt doctor --draft-site")


def _backends() -> Iterator[Diagnosis]:
    for workload in workloads().values():
        groups: dict[tuple[str, str], list[str]] = {}
        for backend in workload.backends.values():
            for device in backend.devices:
                try:
                    skip_reason = environment(backend, device).skip_reason
                except BadInput as error:
                    skip_reason = str(error)
                groups.setdefault((device.name, skip_reason), []).append(backend.name)
        for (device_name, skip_reason), names in groups.items():
            where = f"({skip_reason})" if skip_reason else f"on {device_name}"
            yield Diagnosis(workload.name, not skip_reason, f"{', '.join(names)} {where}")

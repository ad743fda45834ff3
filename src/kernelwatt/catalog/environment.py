"""What a backend would run on, on a given device, or why it cannot run there."""

import os
import platform
from functools import cache
from typing import NamedTuple

from kernelwatt import shipped
from kernelwatt.catalog import packages, sources, third_party
from kernelwatt.catalog.entries import BackendEntry
from kernelwatt.runtimes.compiling import NoCompiler
from kernelwatt.runtimes.cuda import cccl, nvcc
from kernelwatt.runtimes.devices import Device
from kernelwatt.runtimes.mpi import launcher
from kernelwatt.runtimes.opencl import boost
from kernelwatt.runtimes.opencl import discovery as opencl


class Toolchain(NamedTuple):
    compiler: str
    versions: dict[str, str]
    """Of the compilers, and of the libraries whose headers are included."""
    built_on: str = ""
    """What those headers call of another library."""


class Environment(NamedTuple):
    versions: dict[str, str]
    toolchain: Toolchain | None = None
    skip_reason: str = ""


@cache
def environment(backend: BackendEntry, device: Device) -> Environment:
    if device.is_away:
        return _as_declared(backend, device)
    required = backend.sources.required
    if skip_reason := _unreachable(backend, device) or packages.skip_reason(
        required, device.cuda_extra
    ):
        return Environment({}, skip_reason=skip_reason)
    versions = _installed(backend)
    if device.driver:
        versions["driver"] = device.driver
    if backend.platform == "opencl" and device.listing:
        versions[f"OpenCL on {device.name}"] = f"{device.listing.driver} ({device.listing.name})"
    if backend.has_ranks:
        if not (found := launcher.find()):
            return Environment({}, skip_reason="found no mpiexec")
        versions["launcher"] = found.title
    if backend.built_file is None:
        return Environment(versions)
    try:
        toolchain = _toolchain(backend, device)
    except NoCompiler as error:
        return Environment({}, skip_reason=str(error))
    return Environment(versions | toolchain.versions, toolchain)


def flags(backend: BackendEntry, device: Device, precision: str) -> list[str]:
    """Those that its file is built with."""
    if backend.built_file is None or device.is_away:
        return []
    if backend.platform == "opencl":
        return boost.FLAGS
    return nvcc.flags(device.architecture, precision)


def _as_declared(backend: BackendEntry, device: Device) -> Environment:
    """What the planner can tell. The job looks for the compilers, the launcher and OpenCL."""
    pool = device.pool
    skip_reason = device.absent if backend.platform == "opencl" else _unreachable(backend, device)
    if device.conda:
        versions = {"conda": sources.digest(shipped.conda_file(device.conda))}
    else:
        skip_reason = skip_reason or packages.skip_reason(
            backend.sources.required, device.cuda_extra
        )
        versions = _installed(backend)
        if backend.built_file and backend.platform == "cuda":
            versions |= {name: packages.version(name) or "" for name in packages.COMPILER}
    if device.driver:
        versions["driver"] = device.driver
    if backend.platform == "opencl" and not pool and device.listing:
        versions["OpenCL"] = device.listing.driver
    if backend.has_ranks:
        command = (pool and pool.launcher) or os.environ.get(launcher.VARIABLE, "")
        versions["launcher"] = launcher.title([], command)
    return Environment({}, skip_reason=skip_reason) if skip_reason else Environment(versions)


def _installed(backend: BackendEntry) -> dict[str, str]:
    others = third_party.versions(backend.sources.of_plugins)
    own = packages.versions(backend.sources.imports)
    return {"python": platform.python_version(), **others, **own}


def _unreachable(backend: BackendEntry, device: Device) -> str:
    if device.absent:
        return device.absent
    if backend.platform == "cuda" and not device.cuda:
        return "CUDA does not run on this device"
    if backend.platform == "opencl" and not device.listing:
        return opencl.found().trouble or "no OpenCL driver lists this device"
    return ""


def _toolchain(backend: BackendEntry, device: Device) -> Toolchain:
    if backend.platform == "opencl":
        return Toolchain(*boost.find())
    path, version, host_version = nvcc.find(device.architecture, device.cuda)
    headers = backend.sources.imports
    versions = {"nvcc": version, "g++": host_version, **cccl.versions(path, headers)}
    return Toolchain(path, versions, cccl.cub_beneath(path, headers))

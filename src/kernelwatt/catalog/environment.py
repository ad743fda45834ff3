"""What a backend would run on, on a given device, or why it cannot run there."""

import platform
from functools import cache
from typing import NamedTuple

from kernelwatt.catalog import packages
from kernelwatt.catalog.entries import BackendEntry
from kernelwatt.runtimes.cuda import nvcc
from kernelwatt.runtimes.devices import Device


class Environment(NamedTuple):
    versions: dict[str, str]
    compiler: nvcc.Compiler | None = None
    obstacle: str = ""


@cache
def environment(backend: BackendEntry, device: Device) -> Environment:
    if device.absent:
        return Environment({}, obstacle=device.absent)
    imports = backend.sources.imports
    if obstacle := packages.obstacle(imports, device.cuda_extra):
        return Environment({}, obstacle=obstacle)
    versions = {"python": platform.python_version(), **packages.versions(imports)}
    if device.driver:
        versions["driver"] = device.driver
    if backend.cu_file is None:
        return Environment(versions)
    try:
        compiler = nvcc.find(device.architecture, device.cuda)
    except nvcc.NoCompiler as error:
        return Environment({}, obstacle=str(error))
    return Environment(
        versions | {"nvcc": compiler.version, "g++": compiler.host_version}, compiler
    )

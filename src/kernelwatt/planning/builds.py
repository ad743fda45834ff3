"""Describe the build of a backend's native source, such as its .cu file."""

import platform
from functools import cache
from pathlib import Path

from kernelwatt.catalog import sources
from kernelwatt.catalog.entries import BackendEntry
from kernelwatt.catalog.environment import environment, flags, toolchain_of
from kernelwatt.measure.job import Build
from kernelwatt.planning import identity
from kernelwatt.planning.cell import Cell
from kernelwatt.runtimes import devices
from kernelwatt.runtimes.compiling import NoCompiler
from kernelwatt.runtimes.device import Device
from kernelwatt.runtimes.platform import Toolchain

BUILDS = Path("results", "builds")


def build_for(cell: Cell, builds: Path = BUILDS) -> Build | None:
    """Return the build of the backend's native source, or None if there is none to do here."""
    return _build(cell.workload.name, cell.backend, cell.device, cell.problem.precision, builds)


def compile_check(cell: Cell, builds: Path = BUILDS) -> Build | None:
    """Return a build that shows whether a plugin's source compiles, on a machine without a GPU.

    The result is None if the cell has a GPU or no such source, or if there is no compiler.
    """
    backend = cell.backend
    if not (backend.plugins and backend.built_file and cell.device.absent):
        return None
    if cell.device.absent != devices.gpus()[0].absent:  # the study has left out the GPU
        return None
    return _compile_check(cell.workload.name, backend, cell.problem.precision, builds)


@cache
def _build(
    workload: str, backend: BackendEntry, device: Device, precision: str, builds: Path
) -> Build | None:
    if not (toolchain := environment(backend, device).toolchain):
        return None
    options = flags(backend, device, precision)
    return _described(f"{workload}-{backend.name}-{precision}", backend, toolchain, options, builds)


@cache
def _compile_check(
    workload: str, backend: BackendEntry, precision: str, builds: Path
) -> Build | None:
    if not (gpu := backend.platform.typical_gpu):
        return None
    try:
        toolchain = toolchain_of(backend, gpu)
    except NoCompiler:
        return None
    options = [*flags(backend, gpu, precision), "-c"]  # linking could need the driver
    return _described(f"{workload}-{backend.name}-{precision}", backend, toolchain, options, builds)


def _described(
    stem: str, backend: BackendEntry, toolchain: Toolchain, options: list[str], builds: Path
) -> Build:
    digests = backend.built_sources.digests
    libraries = [*toolchain.libraries, *map(str, backend.nvcc_flags.own_libraries)]
    # The result refers to its libraries by their paths.
    state = digests, options, toolchain.versions, platform.machine(), *libraries
    name = f"{stem}-{identity.fingerprint(*state)}"
    return Build(
        name=name,
        library=str(builds / f"{name}.so"),
        compiler=toolchain.compiler,
        flags=options,
        main=sources.name_of(*backend.main_files[1]),
        sources=digests,
        plugins=[str(plugin.folder) for plugin in backend.plugins],
        libraries=libraries,
    )

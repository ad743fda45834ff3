"""Find the package, driver and compiler versions that a backend would run with on a device."""

import os
from functools import cache
from platform import python_version
from typing import NamedTuple

from kernelwatt import shipped
from kernelwatt.catalog import contents, packages, third_party
from kernelwatt.catalog.declared_tunables import macro_flags
from kernelwatt.catalog.python_entries import PythonBackend
from kernelwatt.runtimes.compiling import NoCompiler
from kernelwatt.runtimes.device import Device
from kernelwatt.runtimes.mpi import launcher
from kernelwatt.runtimes.platform import Toolchain


class Environment(NamedTuple):
    """The software that a backend would run with, or the reason why the backend cannot run."""

    versions: dict[str, str]
    toolchain: Toolchain | None = None
    skip_reason: str = ""


@cache
def environment(backend: PythonBackend, device: Device) -> Environment:
    """Return what the backend would run with on this device.

    For a remote device (on a Slurm node or under conda), the result is incomplete. The job finds
    the compiler, the MPI launcher and the OpenCL driver once it has started.
    """
    reason = device.absent or backend.platform.skip_reason(device)
    if not reason and "cupy" in backend.sources.required:
        reason = packages.driver_skip_reason(device)
    if not reason and not device.conda:
        reason = packages.skip_reason(backend.sources.required, device.extra)
        if not reason and not backend.plugins:  # a plugin may use them on the CPU on purpose
            reason = packages.no_gpu_support_reason(backend.sources.required, device.extra)
    if reason:
        return Environment({}, skip_reason=reason)
    versions = _package_versions(backend, device)
    if device.driver:
        versions["driver"] = device.driver
    versions |= backend.platform.driver_versions(device)
    if backend.has_ranks:
        if (title := _launcher_title(device)) is None:
            return Environment({}, skip_reason="found no mpiexec")
        versions["launcher"] = title
    if backend.built_file is None:
        return Environment(versions)
    if device.is_remote:  # the job will choose its compiler by the variables that it inherits
        names = backend.platform.compiler_variables
        return Environment(versions | {n: os.environ[n] for n in names if os.environ.get(n)})
    try:
        toolchain = toolchain_of(backend, device)
    except NoCompiler as error:
        return Environment({}, skip_reason=str(error))
    return Environment(versions | toolchain.versions, toolchain)


def toolchain_of(backend: PythonBackend, device: Device) -> Toolchain:
    """Find the compiler and the libraries for the backend's native source, or raise NoCompiler."""
    libraries, own = backend.nvcc_flags.installed_libraries, backend.nvcc_flags.others
    return backend.platform.toolchain(device, backend.sources.imports, libraries, own)


def flags(backend: PythonBackend, device: Device, precision: str, tunables: str = "") -> list[str]:
    """Return the compiler flags for the backend's native source, if the planner can know them.

    `tunables` is a value of `Axes.tunables`.
    """
    if backend.built_file is None or device.is_remote:
        return []
    variant = backend.space.variant(tunables)
    macros = macro_flags({name: variant[name] for name in backend.macro_tunables})
    own = [*backend.nvcc_flags.words(backend.path.parent), *macros]
    return backend.platform.flags(device, precision, own)


def _package_versions(backend: PythonBackend, device: Device) -> dict[str, str]:
    if device.conda:
        # The conda environment may not exist yet, so use a hash of the file that defines it.
        return {"conda": contents.digest(shipped.conda_file(device.conda))}
    versions = {"python": python_version()}
    versions |= third_party.versions(backend.sources.plugin_imports)
    versions |= packages.versions(backend.sources.imports)
    if device.pool and backend.built_file:
        versions |= {n: packages.version(n) or "" for n in backend.platform.compiler_packages}
    return versions


def remote_launcher_title(device: Device) -> str:
    """Describe the MPI launcher of a remote device, as far as the planner knows it."""
    command = (device.pool and device.pool.launcher) or os.environ.get(launcher.VARIABLE, "")
    return launcher.title([], command)


def _launcher_title(device: Device) -> str | None:
    if device.is_remote:
        return remote_launcher_title(device)
    return found.title if (found := launcher.find()) else None

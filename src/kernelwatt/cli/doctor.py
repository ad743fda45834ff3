"""`kernelwatt doctor`: show which devices, packages and tools are there, and how to add more."""

import json
import platform
import shutil
from collections.abc import Iterator
from typing import NamedTuple

from tabulate import tabulate

from kernelwatt.api.errors import BadInput
from kernelwatt.catalog import packages
from kernelwatt.catalog.discovery import workloads
from kernelwatt.catalog.environment import environment
from kernelwatt.config import site
from kernelwatt.execution.slurm import client, pools
from kernelwatt.measure.profilers import executables as profilers
from kernelwatt.runtimes import devices
from kernelwatt.runtimes.base import NoReading
from kernelwatt.runtimes.compiling import NoCompiler, UnusableCompiler
from kernelwatt.runtimes.cuda import nvcc, trial_build
from kernelwatt.runtimes.device import Device
from kernelwatt.runtimes.host import rapl
from kernelwatt.runtimes.mpi import launcher
from kernelwatt.runtimes.opencl import boost
from kernelwatt.runtimes.opencl import discovery as opencl

# On a machine without a GPU, the packages and the compiler are checked against this GPU.
_DEFAULT_GPU = Device("gpu", "gpu", architecture=80, cuda=13, extra="cuda13")
_DRIVER_FIX = "on a machine with an NVIDIA GPU: sudo apt install nvidia-driver (see nvidia-smi)"
_OPENCL_FIX = "your GPU vendor's OpenCL driver, or for the CPU: sudo apt install pocl-opencl-icd"
_CUDA_12_FIX = "conda install -c conda-forge 'cuda-nvcc=12' 'libcurand-dev<10.4'"
_RAPL_FIXES = {
    rapl.ABSENT: (
        "on an Intel or AMD machine that is not virtual: sudo modprobe intel_rapl_msr\n"
        "  (a container also needs the host's /sys/devices/virtual/powercap)"
    ),
    rapl.FORBIDDEN: (
        "sudo chmod a+r /sys/class/powercap/intel-rapl:*/energy_uj\n"
        "  This lasts until the next boot. Linux keeps these files for root, because power\n"
        "  readings can leak other users' secrets. To allow only one group, such as 'power',\n"
        "  and after every boot, put this line in /etc/udev/rules.d/90-rapl.rules:\n"
        '  ACTION=="add", SUBSYSTEM=="powercap", TEST=="energy_uj", '
        'RUN+="/bin/chgrp power /sys%p/energy_uj", RUN+="/bin/chmod g+r /sys%p/energy_uj"'
    ),
}


class Diagnosis(NamedTuple):
    """One line of the output: whether something is there, and the command that would add it."""

    what: str
    ok: bool
    detail: str
    fix: str = ""


def show(as_json: bool) -> None:
    """Print what is installed and what is missing."""
    found = list(diagnoses())
    if as_json:
        print(json.dumps([diagnosis._asdict() for diagnosis in found]))
        return
    rows = [(f.what, "ok" if f.ok else "missing", f.detail) for f in found]
    print(tabulate(rows, tablefmt="plain", maxcolwidths=[None, None, 74], disable_numparse=True))
    for fix in dict.fromkeys(diagnosis.fix for diagnosis in found if diagnosis.fix):
        print(f"\nTo add {', '.join(f.what for f in found if f.fix == fix)}:\n  {fix}")


def diagnoses() -> Iterator[Diagnosis]:
    """Check the devices, packages, compilers, profilers, Slurm and each shipped backend."""
    host, gpus = devices.host(), devices.gpus()
    present = [gpu for gpu in gpus if not gpu.absent]
    oldest = min(present, key=lambda gpu: gpu.architecture, default=_DEFAULT_GPU)
    old_driver = packages.driver_skip_reason(oldest)

    yield Diagnosis("python", True, platform.python_version())
    yield Diagnosis(
        "CPU", True, f"{host.name}, {host.cores} cores, {host.memory_bytes / 1e9:.0f} GB"
    )
    yield _rapl()
    for gpu in gpus:
        if gpu.absent:
            yield Diagnosis("GPU", False, gpu.absent, _DRIVER_FIX)
        else:
            facts = f"sm_{gpu.architecture}, {gpu.memory_bytes / 1e9:.0f} GB"
            facts += " shared with the host" * gpu.is_integrated
            yield Diagnosis("GPU", True, f"{gpu.name}, {facts}, driver {gpu.driver}")
    if old_driver:
        cause, _, fix = old_driver.partition(": ")
        yield Diagnosis("CUDA driver", False, cause, fix)
    for module, package in (packages.BY_MODULE | packages.FRAMEWORKS).items():
        if reason := packages.skip_reason(frozenset([module]), oldest.extra):
            extra = packages.extra_for(package, oldest.extra)
            yield Diagnosis(module, False, reason, extra and packages.install_command(extra))
        else:
            name = next(filter(packages.version, package.names))
            yield Diagnosis(module, True, f"{name} {packages.version(name)}")
    yield _launcher(packages.install_command("mpi"))
    yield _nvcc(oldest)
    yield from _opencl()
    yield from _profilers(oldest.architecture)
    if shutil.which("sinfo") or site.path().exists():
        yield from _cluster()
    yield from _backends()


def _rapl() -> Diagnosis:
    try:
        zones = rapl.Counters(rapl.POWERCAP).zones
    except NoReading as error:
        detail = f"{error}, so the host's energy is not measured"
        return Diagnosis("RAPL", False, detail, _RAPL_FIXES.get(str(error), ""))
    return Diagnosis("RAPL", True, f"the host's energy covers {', '.join(zones)}")


def _nvcc(gpu: Device) -> Diagnosis:
    trial_build.forget_all()  # the user may have patched a header since
    try:
        compiler = nvcc.find(gpu.architecture, gpu.cuda)
    except UnusableCompiler as error:
        return Diagnosis("nvcc", False, error.cause, error.fix)
    except NoCompiler as error:
        fixes = {"cuda13": packages.install_command("cuda13"), "cuda12": _CUDA_12_FIX}
        return Diagnosis("nvcc", False, str(error), fixes.get(gpu.extra, ""))
    host = compiler.host
    detail = f"{compiler.version}, with {host.name} {host.version} ({compiler.path}, {host.path})"
    return Diagnosis("nvcc", True, "; ".join(filter(None, [detail, compiler.passed_over])))


def _profilers(architecture: int) -> Iterator[Diagnosis]:
    for name in profilers.NAMES:
        if profilers.unsupported_reason(name, architecture):
            continue
        if tool := profilers.find(name, architecture):
            yield Diagnosis(name, True, tool.version)
            continue
        detail = "needed only for 'profilers'"
        if other := profilers.find(name):
            detail = f"{other.version} does not support sm_{architecture}; {detail}"
        yield Diagnosis(name, False, detail, profilers.install_command(name, architecture))


def _opencl() -> Iterator[Diagnosis]:
    listings, search_error = opencl.search()
    for listing in dict.fromkeys(listings):
        yield Diagnosis("OpenCL", True, f"{listing.name}, through {listing.driver}")
    if not listings:
        yield Diagnosis("OpenCL", False, search_error or "no driver lists a device", _OPENCL_FIX)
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
        declared = pools.load_devices(client.nodes())
    except BadInput as error:
        yield Diagnosis("Slurm", False, str(error))
        return
    for device in declared:
        assert device.pool
        where = f"{device.name} in {device.pool.partition}"
        each = f"{device.pool.cards} GPUs" if device.kind == "gpu" else f"{device.cores} cores"
        needed = frozenset(["cupy"] if device.kind == "gpu" else [])
        if reason := packages.skip_reason(needed, device.extra):
            extra = min(gpu.extra for gpu in declared[1:])
            yield Diagnosis("Slurm", False, f"{where}: {reason}", packages.install_command(extra))
        else:
            yield Diagnosis("Slurm", True, f"{where}, {each} a node")
    if any(device.kind == "cpu" and device.pool and not device.pool.rapl for device in declared):
        fix = f"if `srun kernelwatt doctor` finds RAPL on a node, add `rapl: true` to {site.path()}"
        yield Diagnosis("RAPL on nodes", False, "needed only for the energy of CPU cells", fix)
    if not site.path().exists():
        yield Diagnosis("site", False, f"no {site.path()}", "kernelwatt doctor --draft-site")


def _backends() -> Iterator[Diagnosis]:
    for workload in workloads().values():
        groups: dict[tuple[str, str], list[str]] = {}
        for backend in workload.backends.values():
            for device in backend.devices:
                try:
                    reason = environment(backend, device).skip_reason
                except BadInput as error:
                    reason = str(error)
                groups.setdefault((device.name, reason), []).append(backend.name)
        for (device_name, reason), names in groups.items():
            where = f"({reason})" if reason else f"on {device_name}"
            yield Diagnosis(workload.name, not reason, f"{', '.join(names)} {where}")

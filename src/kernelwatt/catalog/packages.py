"""Find the versions of the libraries that backends run on, without importing them."""

import re
import shlex
import sys
from functools import cache
from importlib import metadata

from kernelwatt import shipped
from kernelwatt.runtimes import registry
from kernelwatt.runtimes.cuda import probe
from kernelwatt.runtimes.device import Device
from kernelwatt.runtimes.platform import Package

BY_MODULE = {
    "numpy": Package(("numpy",)),
    "numba": Package(("numba",), ("llvmlite", "tbb")),
    "mpi4py": Package(("mpi4py",), ("mpich", "openmpi", "impi-rt"), "mpi"),
    **{m: package for p in registry.platforms().values() for m, package in p.packages.items()},
}
FRAMEWORKS = {
    "torch": Package(("torch",), ("triton",), "torch"),
    "triton": Package(("triton", "pytorch-triton"), (), "triton"),
    "jax": Package(("jax",), ("jaxlib", "jax-cuda13-plugin", "jax-cuda12-plugin"), "jax"),
    "pmcx": Package(("pmcx",), (), "mcx"),
}
"""Libraries that only plugins and a few shipped backends use. Each has an extra of its own."""


@cache
def version(distribution: str) -> str | None:
    """Return the installed version of a distribution, or None."""
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def versions(imports: frozenset[str]) -> dict[str, str]:
    """Return the versions of the distributions behind these imported modules."""
    packages = [own for module, own in (BY_MODULE | FRAMEWORKS).items() if module in imports]
    names = [name for package in packages for name in (*package.names, *package.dependencies)]
    return {name: found for name in names if (found := version(name))}


def skip_reason(imports: frozenset[str], extra: str) -> str:
    """Return why code with these imports cannot run on a device that needs `extra`, or ""."""
    if "pyopencl.scan" in imports or "pyopencl.algorithm" in imports:
        # PyOpenCL generates these kernels with Mako, but does not declare it as a dependency.
        imports |= {"mako"}
    for module, package in (BY_MODULE | FRAMEWORKS).items():
        if module in imports and not any(map(version, package.names)):
            own = extra_for(package, extra) if module in FRAMEWORKS and package.extra else ""
            return f"{module} is not installed" + f": install the extra {own}" * bool(own)
    if "cupy" in imports and (reason := wrong_extra_reason(extra)):
        return reason
    numpy = tuple(int(part) for part in (version("numpy") or "0").split(".")[:2])
    if "numba.cuda" in imports and numpy >= (2, 5):
        return "numba-cuda cannot compile under NumPy 2.5 or later"
    return ""


def extra_for(package: Package, gpu_extra: str) -> str:
    """Return the extra that installs a package for a GPU that needs `gpu_extra`, such as cuda12."""
    if package.extra == "jax" and gpu_extra == "cuda12":
        return "jax-cuda12"
    return package.extra or gpu_extra


def no_gpu_support_reason(imports: frozenset[str], extra: str) -> str:
    """Return why the installed PyTorch or JAX cannot use a GPU that needs `extra`, or ""."""
    needs_12 = "this GPU or its driver needs CUDA 12"
    if "torch" in imports:
        fix = "uninstall it, and install the extra torch"
        if (cuda := _cuda_of_torch()) == 0:
            return f"torch is installed without CUDA: {fix}"
        if cuda and cuda > 12 and extra == "cuda12":
            return f"torch is installed for CUDA {cuda}, but {needs_12}: {fix} with cuda12"
    if "jax" in imports and not version("jax-cuda12-plugin"):
        fix = f"install the extra {extra_for(FRAMEWORKS['jax'], extra)}"
        if not version("jax-cuda13-plugin"):
            return f"jax is installed without CUDA: {fix}"
        if extra == "cuda12":
            return f"jax is installed for CUDA 13, but {needs_12}: {fix} in place of jax"
    return ""


@cache
def _cuda_of_torch() -> int | None:
    """Return the major version of PyTorch's CUDA: 0 if it has none, and None if that is unknown.

    PyTorch's version number does not always say, and importing it would take seconds.
    """
    try:
        text = metadata.distribution("torch").locate_file("torch/version.py").read_text()
    except (metadata.PackageNotFoundError, OSError):
        return None
    stated = re.search(r"^cuda\b[^=\n]*= *(?:None|['\"](\d+))", text, re.MULTILINE)
    return int(stated[1] or 0) if stated else None


def wrong_extra_reason(extra: str) -> str:
    """Return why the installed CuPy cannot run on a device that needs `extra`, or ""."""
    if extra == "cuda12" and version("cupy-cuda13x"):
        cause = "CuPy is installed for CUDA 13, but this GPU or its driver needs CUDA 12"
        return f"{cause}: install the extra cuda12 in place of cuda13"
    return ""


def driver_skip_reason(device: Device) -> str:
    """Return why the device's driver can run none of the CUDA extras, or ""."""
    return probe.old_driver_problem(device.cuda) if device.cuda else ""


def install_command(extra: str) -> str:
    """Return the shell command that installs one of kernelwatt's extras, such as cuda13."""
    if shipped.IN_CHECKOUT:
        return f"scripts/setup {extra}"
    # List the packages, because `pip install kernelwatt[extra]` would look for us in an index.
    needs = [line.partition(";") for line in metadata.requires("kernelwatt") or []]
    wanted = [name.strip() for name, _, marker in needs if extra in re.findall(r"[\w-]+", marker)]
    return shlex.join([sys.executable, "-m", "pip", "install", *wanted])

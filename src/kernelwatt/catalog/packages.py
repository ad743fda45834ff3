"""The installed packages that a backend runs on, found without importing them."""

import re
import shlex
import sys
from functools import cache
from importlib import metadata
from typing import NamedTuple

from kernelwatt import shipped


class Package(NamedTuple):
    names: tuple[str, ...]
    """Distributions that provide the module: one of them must be installed."""
    beneath: tuple[str, ...] = ()
    """Distributions that can change its speed, where they are installed."""
    extra: str = ""
    """The one that brings it, if that is no CUDA extra."""


BY_MODULE = {
    "numpy": Package(("numpy",)),
    "numba": Package(("numba",), ("llvmlite", "tbb")),
    "numba.cuda": Package(
        ("numba-cuda",),
        ("nvidia-nvvm", "nvidia-cuda-nvcc-cu12", "nvidia-nvjitlink", "nvidia-nvjitlink-cu12"),
    ),
    "cupy": Package(
        ("cupy-cuda13x", "cupy-cuda12x", "cupy"),
        ("nvidia-cuda-nvrtc", "nvidia-cuda-nvrtc-cu12", "nvidia-curand", "nvidia-curand-cu12"),
    ),
    "pynvml": Package(("nvidia-ml-py",)),
    "mpi4py": Package(("mpi4py",), ("mpich", "openmpi", "impi-rt"), "mpi"),
    "pyopencl": Package(("pyopencl",), extra="opencl"),
    "mako": Package(("mako",), extra="opencl"),
}
FRAMEWORKS = {
    "torch": Package(("torch",), ("triton",)),
    "triton": Package(("triton", "pytorch-triton")),
    "jax": Package(("jax",), ("jaxlib", "jax-cuda13-plugin", "jax-cuda12-plugin")),
}
"""Only plugins use these."""
COMPILER = ("nvidia-cuda-nvcc", "nvidia-cuda-cccl")


@cache
def version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def versions(imports: frozenset[str]) -> dict[str, str]:
    packages = [own for module, own in (BY_MODULE | FRAMEWORKS).items() if module in imports]
    names = [name for package in packages for name in (*package.names, *package.beneath)]
    return {name: found for name in names if (found := version(name))}


def skip_reason(imports: frozenset[str], extra: str) -> str:
    """Why code with these imports cannot run on a card that needs `extra`, or ""."""
    if "pyopencl.scan" in imports or "pyopencl.algorithm" in imports:
        imports |= {"mako"}  # PyOpenCL writes these kernels with it, but does not require it
    for module, package in (BY_MODULE | FRAMEWORKS).items():
        if module in imports and not any(map(version, package.names)):
            return f"{module} is not installed"
    if "cupy" in imports and extra == "cuda12" and version("cupy-cuda13x"):
        return "CuPy is installed for CUDA 13, but this card or its driver needs CUDA 12"
    numpy = tuple(int(part) for part in (version("numpy") or "0").split(".")[:2])
    if "numba.cuda" in imports and numpy >= (2, 5):
        return "numba-cuda cannot compile under NumPy 2.5 or later"
    return ""


def install_command(extra: str) -> str:
    if shipped.IN_CHECKOUT:
        return f"scripts/setup {extra}"
    # By their own names: asking pip for kernelwatt[extra] would send it to an index for kernelwatt.
    needs = [line.partition(";") for line in metadata.requires("kernelwatt") or []]
    wanted = [name.strip() for name, _, marker in needs if extra in re.findall(r"[\w-]+", marker)]
    return shlex.join([sys.executable, "-m", "pip", "install", *wanted])

"""Find the platforms. Adding a folder with a `platform.py` to this package registers one."""

from functools import cache
from importlib import import_module
from pathlib import Path

from kernelwatt import runtimes
from kernelwatt.runtimes.platform import Platform


@cache
def platforms() -> dict[str, Platform]:
    """Return every platform by name, in the order in which they look for GPUs."""
    files = sorted(file for path in runtimes.__path__ for file in Path(path).glob("*/platform.py"))
    modules = (import_module(f"{runtimes.__name__}.{file.parent.name}.platform") for file in files)
    found = sorted((module.PLATFORM for module in modules), key=lambda p: p.search_order)
    return {platform.name: platform for platform in found}


def by_runtime() -> dict[str, Platform]:
    """Return the platform for each value of a backend's `runtime`, such as "mpi_cuda"."""
    return platforms() | {p.mpi_runtime: p for p in platforms().values() if p.mpi_runtime}

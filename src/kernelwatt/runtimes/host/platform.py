"""The CPU, as the planner sees it."""

from kernelwatt.runtimes.platform import Platform


class Host(Platform):
    """Backends that run on the CPU, in NumPy, Numba or any other Python library."""

    name = "host"
    title = "the CPU"
    device_kinds = ("cpu",)
    mpi_runtime = "mpi"
    search_order = 0


PLATFORM = Host()

"""The cells that measure a device's limits."""

from collections.abc import Iterator

from kernelwatt.catalog.entries import ceilings
from kernelwatt.planning.cell import Cell
from kernelwatt.runtimes.devices import Device
from kernelwatt.runtimes.host import cpu

BUDGET_S = 0.3
MOST_BYTES = 4 * 10**9
CACHE_MULTIPLE, SMALLEST_CACHE_BYTES = 8, 2**25
GPU_REGISTERS = 2**26
REGISTERS_A_CORE = 384 * 1024
"""384 is a whole number of the CPU kernel's groups, whatever the width of its vectors."""


def ceilings_of(device: Device) -> Iterator[Cell]:
    if device.kind == "gpu":
        size, registers = MOST_BYTES, GPU_REGISTERS
    else:  # the host takes far longer to fill its memory
        cache_bytes = MOST_BYTES if device.pool else max(cpu.cache_bytes(), SMALLEST_CACHE_BYTES)
        size = min(CACHE_MULTIPLE * cache_bytes, MOST_BYTES)
        registers = REGISTERS_A_CORE * device.cores
    platform = "host" if device.kind == "cpu" else "cuda" if device.cuda else "opencl"
    words = min(size, device.memory_bytes // 4 or size) // 32 * 8
    for name, n, precision in (
        ("write", words, "u32"),
        ("copy", words // 2, "u32"),
        ("fma", registers, "f32"),
        ("fma", registers, "f64"),
    ):
        limit = ceilings()[name]
        for way in limit.backends.values():
            if way.platform == platform:
                problem = limit.problem(n, precision)
                yield Cell(limit, way, problem, device, budget_s=BUDGET_S, kind="ceiling")

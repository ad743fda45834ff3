"""The cells that measure a device's limits."""

from collections.abc import Iterator

from kernelwatt.api.precisions import HALF_EPSILON
from kernelwatt.api.problem import memory_limit
from kernelwatt.catalog.discovery import ceilings
from kernelwatt.planning.cell import Cell
from kernelwatt.records.claim import Claim
from kernelwatt.records.key import group_by
from kernelwatt.records.kinds import CEILING
from kernelwatt.runtimes.device import Device
from kernelwatt.runtimes.host import cpu

BUDGET_S = 0.3
MAX_BYTES = 4 * 10**9
CACHE_MULTIPLE, MIN_CACHE_BYTES = 8, 2**25
GPU_REGISTERS = 2**26
REGISTERS_PER_CORE = 384 * 1024
"""The size of the FMA ceiling's problem for each CPU core.

It is a multiple of 384, because the CPU kernel works on groups of values whose size divides 384,
whatever its vector width.
"""


def ceilings_for(cells: list[Cell], claims: list[Claim]) -> Iterator[Cell]:
    """Yield the cells that measure the limits with which these cells will be compared."""
    # The quantity `accesses` is derived from the copy bandwidth.
    operands = (operand for claim in claims for operand in claim["operands"])
    need_copy = {operand["workload"] for operand in operands if operand["of"] == "accesses"}
    # Only a cell with known needs can be compared with a ceiling.
    compared = (c for c in cells if not c.skip_reason and c.planner.declares_needs)
    for device, own in group_by(compared, lambda cell: cell.device).items():
        used = {limit for cell in own for limit in _limits_of(cell)}
        used |= {"copy" for cell in own if cell.workload.name in need_copy}
        for ceiling in ceilings_of(device):
            name = ceiling.workload.name
            if (ceiling.problem.precision if name == "fma" else name) in used:
                yield ceiling


def _limits_of(cell: Cell) -> list[str]:
    """Return which of "write", "copy", "f32" and "f64" may bound a cell."""
    precision = cell.problem.precision
    rate = "f32" if precision in HALF_EPSILON else precision
    if (demand := cell.planner.demand) is None:
        return ["write", "copy", rate]
    has_traffic = demand.read_bytes + demand.written_bytes > 0
    memory = memory_limit(demand.read_bytes, demand.written_bytes)
    return [memory] * has_traffic + [rate] * (demand.flops > 0)


def ceilings_of(device: Device) -> Iterator[Cell]:
    """Yield the cells for a device's write and copy bandwidth and its f32 and f64 FMA rate."""
    if device.kind == "gpu":
        size, registers = MAX_BYTES, GPU_REGISTERS
    else:
        # The host takes far longer to fill its memory, so use only a multiple of its cache size.
        cache_bytes = MAX_BYTES if device.pool else max(cpu.cache_bytes(), MIN_CACHE_BYTES)
        size = min(CACHE_MULTIPLE * cache_bytes, MAX_BYTES)
        registers = REGISTERS_PER_CORE * device.cores
    words = min(size, device.memory_bytes // 4 or size) // 32 * 8
    for name, n, precision in (
        ("write", words, "u32"),
        ("copy", words // 2, "u32"),
        ("fma", registers, "f32"),
        ("fma", registers, "f64"),
    ):
        workload = ceilings()[name]
        for backend in workload.backends.values():
            if backend.platform.name == device.platform:
                problem = workload.problem(n, precision)
                yield Cell(workload, backend, problem, device, budget_s=BUDGET_S, kind=CEILING)

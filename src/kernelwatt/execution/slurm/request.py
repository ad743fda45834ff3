"""What one submission asks Slurm for, in the resources of Snakemake's executor plugin."""

import math
import shlex

from kernelwatt.planning.cell import RANK_BYTES, Cell
from kernelwatt.runtimes.node_pool import NodePool

RESOURCES = (
    *("slurm_partition", "slurm_account", "qos", "constraint", "slurm_extra", "gres"),
    *("nodes", "tasks", "cpus_per_task", "mem_mb", "runtime"),
)
BASE_BYTES = {"cpu": 2 * 10**9, "gpu": 4 * 10**9}
"""For Snakemake, Python, the libraries and a compiler."""
MARGIN_MINUTES = 10
"""For starting and for building."""

Request = dict[str, str | int | None]


def request(cells: list[Cell], pool: NodePool) -> Request:
    """For cells that run one after another, with the same ranks."""
    ranks = cells[0].ranks
    nodes = pool.nodes_for(ranks)
    each = -(-ranks // nodes)
    options = [*pool.options, *["--exclusive"] * pool.is_exclusive(nodes)]
    if ranks > 1:  # the plugin's own resource for this refuses 1
        options.append(f"--ntasks-per-node={each}")
    cards = ":".join(filter(None, [pool.type, str(each)])) if pool.cards else ""
    if "-" in cards:  # which the plugin refuses in a gres
        options.append(f"--gpus-per-node={cards}")
    is_wide = pool.cards or any(cell.backend.is_threaded for cell in cells)
    memory_mb = math.ceil(max(_host_bytes(cell, each) for cell in cells) / 2**20)
    minutes = MARGIN_MINUTES + math.ceil(sum(cell.timeout_s or 0 for cell in cells) / 60)
    return {
        "slurm_partition": pool.partition or None,
        "slurm_account": pool.account or None,
        "qos": pool.qos or None,
        "constraint": pool.constraint or None,
        "slurm_extra": shlex.join(options) or None,
        "gres": (gres := f"gpu:{cards}" if cards and "-" not in cards else None),
        "nodes": nodes,
        "tasks": None if gres else nodes * each,  # with a gres, it would mean tasks a GPU
        "cpus_per_task": pool.cores if is_wide else min(pool.threads, pool.cores),
        "mem_mb": min(memory_mb, pool.memory_mb or memory_mb),
        "runtime": min(minutes, pool.max_minutes or minutes),
    }


def _host_bytes(cell: Cell, ranks: int) -> int:
    kind = cell.device.kind
    if cell.kind == "ceiling":
        return BASE_BYTES[kind] + 2 * cell.problem.output_bytes * (kind == "cpu")
    where = "card" if kind == "gpu" else cell.backend.platform
    return BASE_BYTES[kind] + (ranks - 1) * RANK_BYTES[kind] + cell.problem.host_bytes(where)

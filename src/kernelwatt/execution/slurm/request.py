"""Work out what one job asks Slurm for, as the resources of Snakemake's executor plugin."""

import math
import shlex

from kernelwatt.execution.builder import MAX_PARALLEL_BUILDS
from kernelwatt.measure.tuning import finalists
from kernelwatt.planning.cell import RANK_BYTES, Cell
from kernelwatt.records.kinds import CEILING

RESOURCES = (
    *("slurm_partition", "slurm_account", "qos", "constraint", "slurm_extra", "gres"),
    *("nodes", "tasks", "cpus_per_task", "mem_mb", "runtime"),
)
BASE_BYTES = {"cpu": 2 * 10**9, "gpu": 4 * 10**9}
"""The memory for Snakemake, Python, the libraries and a compiler."""
MARGIN_MINUTES = 10
"""The time that is added for starting and for building."""
BUILD_MB = 500
"""The memory for each of the compilers that a search runs at the same time."""

Request = dict[str, str | int | None]


def request(cells: list[Cell]) -> Request:
    """Return the Slurm resources for a job that measures these cells one after another.

    The cells must have the same node pool and the same axes.
    """
    ranks, pool = cells[0].ranks, cells[0].device.pool
    assert pool
    threads = cells[0].axes.threads or 1
    nodes = pool.nodes_for(ranks, threads)
    per_node = -(-ranks // nodes)
    options = [*pool.options, *["--exclusive"] * pool.is_exclusive(nodes)]
    if ranks > 1:
        # Pass this as an option, because the plugin's resource for tasks per node refuses 1.
        options.append(f"--ntasks-per-node={per_node}")
    gpus = ":".join(filter(None, [pool.type, str(per_node)])) if pool.cards else ""
    if "-" in gpus:
        # The plugin refuses a hyphen in `gres`, so such a GPU type needs another option.
        options.append(f"--gpus-per-node={gpus}")
    needs_all_cores = pool.cards or any(cell.backend.is_threaded for cell in cells)
    memory_mb = math.ceil(max(_host_bytes(cell, per_node) for cell in cells) / 2**20)
    cpus = pool.cores if needs_all_cores else min(threads * pool.threads, pool.cores)
    if not cells[0].planner.declares_needs:  # so take the node's memory in step with its processors
        share = per_node / pool.cards if pool.cards else per_node * cpus / pool.cores
        memory_mb = max(memory_mb, int(share * pool.memory_mb))
    if cells[0].search:
        memory_mb += min(cpus, MAX_PARALLEL_BUILDS) * BUILD_MB
    build_s = max(cell.planner.build_limit_s for cell in cells)
    minutes = MARGIN_MINUTES + math.ceil((build_s + sum(map(_limit_s, cells))) / 60)
    return {
        "slurm_partition": pool.partition or None,
        "slurm_account": pool.account or None,
        "qos": pool.qos or None,
        "constraint": pool.constraint or None,
        "slurm_extra": shlex.join(options) or None,
        "gres": (gres := f"gpu:{gpus}" if gpus and "-" not in gpus else None),
        "nodes": nodes,
        "tasks": None if gres else nodes * per_node,  # with a gres, it would mean tasks per GPU
        "cpus_per_task": cpus,
        "mem_mb": min(memory_mb, pool.memory_mb or memory_mb),
        "runtime": min(minutes, pool.max_minutes or minutes),
    }


def _limit_s(cell: Cell) -> float:
    """Return the longest that a cell may take. For a search, every trial may time out."""
    if not (search := cell.search):
        return cell.timeout_s or 0
    trials = min(search.max_variants, search.space.size + 1)
    count = min(trials, finalists.usual_count(cell.protocol))
    return trials * (cell.timeout_s or 0) + count * sum(map(_limit_s, search.templates))


def _host_bytes(cell: Cell, ranks: int) -> int:
    kind = cell.device.kind
    if cell.kind == CEILING:
        return BASE_BYTES[kind] + 2 * cell.problem.output_bytes * (kind == "cpu")
    where = "card" if kind == "gpu" else cell.backend.platform.name
    return BASE_BYTES[kind] + (ranks - 1) * RANK_BYTES[kind] + cell.problem.host_bytes(where)

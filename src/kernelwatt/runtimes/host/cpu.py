"""Describe this machine's CPU and memory, within the limits that the process runs under."""

import math
import os
import platform
import resource
from collections.abc import Iterator
from pathlib import Path

import psutil


def model() -> str:
    """Return the CPU's model name, or a name such as "aarch64 CPU" if the system gives none."""
    for line in _read(Path("/proc/cpuinfo")).splitlines():
        key, _, value = line.partition(":")
        if key.strip() == "model name":
            return " ".join(value.split())
    return f"{platform.machine()} CPU"


def usable_cores(affinity: set[int] | None = None) -> int:
    """Return the number of cores that the CPU affinity and any container's quota allow.

    The default affinity is that of this process, as `taskset` or Slurm set it.
    """
    if affinity is None and hasattr(os, "sched_getaffinity"):
        affinity = os.sched_getaffinity(0)
    limits = [len(affinity or ()) or os.cpu_count() or 1]
    for group in _control_groups("cpu"):
        quota = _read(group / "cpu.max").split() or [
            _read(group / f"cpu.cfs_{name}_us") for name in ("quota", "period")
        ]
        if quota[0].isdigit():
            limits.append(math.ceil(int(quota[0]) / int(quota[1])))
    return min(limits)


def cache_bytes(root: Path = Path("/sys/devices/system/cpu")) -> int:
    """Return the total size of the data caches of this process's cores, or 0 if it is unknown."""
    sizes = {}
    for core in os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ():
        for cache in root.glob(f"cpu{core}/cache/index*"):
            size = _read(cache / "size").removesuffix("K")
            if size.isdigit() and _read(cache / "type") != "Instruction":
                sizes[cache.name, _read(cache / "shared_cpu_list")] = 1024 * int(size)
    return sum(sizes.values())


def total_bytes() -> int:
    """Return the machine's memory, or a control group's limit if that is lower."""
    return min([int(psutil.virtual_memory().total), *(limit for limit, _ in _memory_limits())])


def available_bytes() -> int:
    """Return how much more memory this process can allocate under all its limits."""
    room = [int(psutil.virtual_memory().available)]
    room += [limit - used for limit, used in _memory_limits()]
    address_space, _ = resource.getrlimit(resource.RLIMIT_AS)
    if address_space != resource.RLIM_INFINITY:
        room.append(address_space - psutil.Process().memory_info().vms)
    return max(min(room), 0)


def _memory_limits() -> Iterator[tuple[int, int]]:
    """Yield each control group's memory limit and its anonymous (not reclaimable) memory."""
    for group in _control_groups("memory"):
        limit = _read(group / "memory.max") or _read(group / "memory.limit_in_bytes")
        if limit.isdigit():
            usage = dict(line.split() for line in _read(group / "memory.stat").splitlines())
            yield int(limit), int(usage.get("anon") or usage.get("total_rss") or 0)


def _control_groups(controller: str, root: Path = Path("/")) -> Iterator[Path]:
    """Yield the folders of this process's control groups (version 1 or 2) and their parents."""
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents):
                yield root / "sys/fs/cgroup" / controllers / folder


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""

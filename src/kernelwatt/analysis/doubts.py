"""What should make a reader wary of the kernel time of a plugin's cell."""

from collections.abc import Iterator

from kernelwatt.records.schema import PLUGIN_PREFIX, Record

HOST_TIMES, HOST_S = 3, 3e-4
FRESH_TIMES, FRESH_S = 10, 5e-3
"""A fresh pass's run also touches new pages and fills pools, so it is allowed to be slower."""


def of_plugin(cell: Record) -> Iterator[str]:
    sources = cell.get("provenance", {}).get("sources", {})
    if "timing" not in cell or not any(name.startswith(PLUGIN_PREFIX) for name in sources):
        return
    timing = cell["timing"]
    kernel_s, host_s = timing["kernel_s"], timing["enqueue_s"] or 0
    if "clock" not in timing and host_s > max(HOST_TIMES * kernel_s, HOST_S):
        yield f"spends {1e3 * host_s:.3g} ms on the host in a run, which its kernel time leaves out"
    if (fresh_s := timing["phases_s"].get("run", 0)) > FRESH_TIMES * (kernel_s + host_s) + FRESH_S:
        times = f"{fresh_s / kernel_s:.0f} times its kernel time"
        yield f"takes {times} for a fresh pass's run: do later runs reuse its work?"

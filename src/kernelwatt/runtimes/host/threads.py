"""Give code a number of CPU threads on as many cores, and count the threads that some work uses."""

import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

VARIABLES = (
    *("OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("BLIS_NUM_THREADS", "NUMEXPR_NUM_THREADS", "JULIA_NUM_THREADS", "RAYON_NUM_THREADS"),
)
"""The environment variables from which libraries and languages take their number of threads."""
MIN_SHARE = 0.25
"""A thread counts as working if it used at least this share of the busiest thread's CPU time."""


def choose_cpus(count: int, root: Path = Path("/sys/devices/system/cpu")) -> set[int]:
    """Return `count` of the logical CPUs that this process may use.

    They lie on separate physical cores as long as there are any, and fill one socket before the
    next. Two hyperthreads of one core would show a speed-up that is far too small.
    """
    taken: Counter[str] = Counter()
    order = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        try:
            topology = root / f"cpu{cpu}" / "topology"
            socket = int((topology / "physical_package_id").read_text())
            core = (topology / "thread_siblings_list").read_text()
        except OSError:  # some containers hide the topology
            socket, core = 0, str(cpu)
        order[cpu] = taken[core], socket, cpu
        taken[core] += 1
    return set(sorted(order, key=order.__getitem__)[:count])


@contextmanager
def children_pinned(count: int) -> Iterator[None]:
    """Pin the calling thread to `count` cores, so that the processes it starts inherit that."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, choose_cpus(count))
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


@contextmanager
def limited_to(count: int) -> Iterator[None]:
    """Pin this whole process to `count` cores, and set the threads of its libraries to match.

    That covers the OpenMP and BLAS libraries that are loaded already, Numba and PyTorch. A library
    that is loaded inside the context would size its pool by the pinned cores for good, so run the
    code once beforehand.
    """
    from threadpoolctl import threadpool_limits

    with ExitStack() as undo:
        if numba := sys.modules.get("numba"):  # this also starts its threads
            undo.callback(numba.set_num_threads, numba.get_num_threads())
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_num_threads, torch.get_num_threads())
        undo.enter_context(threadpool_limits(count))
        if numba:
            numba.set_num_threads(min(count, numba.config.NUMBA_NUM_THREADS))
        if torch:
            torch.set_num_threads(count)
        undo.callback(_set_affinities, _affinities(), os.sched_getaffinity(0))
        _set_affinities({}, choose_cpus(count))
        yield


def cpu_times_s() -> dict[int, float]:
    """Return the CPU time that each thread of this process has used, by its ID."""
    times = {}
    for thread in _threads():
        with suppress(OSError):  # it has just ended
            times[thread] = time.clock_gettime(~thread << 3 | 6)  # as pthread_getcpuclockid does
    return times


def count_working(before: dict[int, float]) -> int:
    """Return how many threads have worked since `cpu_times_s` returned `before`.

    Other processes slow down all of the threads alike, so a busy machine does not change the count.
    """
    used = [seconds - before.get(thread, 0) for thread, seconds in cpu_times_s().items()]
    least_s = MIN_SHARE * max(used, default=0)
    return sum(seconds > least_s for seconds in used)


def _affinities() -> dict[int, set[int]]:
    found = {}
    for thread in _threads():
        with suppress(ProcessLookupError):
            found[thread] = os.sched_getaffinity(thread)
    return found


def _set_affinities(by_thread: dict[int, set[int]], others: set[int]) -> None:
    for thread in _threads():
        with suppress(ProcessLookupError):
            os.sched_setaffinity(thread, by_thread.get(thread, others))


def _threads() -> list[int]:
    return [int(path.name) for path in Path("/proc/self/task").glob("*")]

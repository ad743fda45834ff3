"""Choosing cores, limiting a running process to them, and counting the threads that work."""

import hashlib
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from threadpoolctl import threadpool_info

from kernelwatt.runtimes import plugin_runtime
from kernelwatt.runtimes.host import threads
from kernelwatt.runtimes.host.runtime import HostRuntime


def test_physical_cores_come_before_hyperthreads_and_one_socket_before_the_next(
    tmp_path, monkeypatch
):
    for cpu in range(8):  # neighbours share a core, and the cores alternate between two sockets
        (topology := tmp_path / f"cpu{cpu}" / "topology").mkdir(parents=True)
        (topology / "physical_package_id").write_text(f"{cpu // 2 % 2}\n")
        (topology / "thread_siblings_list").write_text(f"{cpu // 2 * 2}-{cpu // 2 * 2 + 1}\n")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(1, 8)))
    assert threads.choose_cpus(2, tmp_path) == {1, 4}
    assert threads.choose_cpus(4, tmp_path) == {1, 4, 2, 6}
    assert threads.choose_cpus(5, tmp_path) == {1, 4, 2, 6, 5}
    assert threads.choose_cpus(2, tmp_path / "hidden") == {1, 2}


def settings(pool):
    cores = len(os.sched_getaffinity(0)), len(pool.submit(os.sched_getaffinity, 0).result())
    return {*cores, numba.get_num_threads(), *(own["num_threads"] for own in threadpool_info())}


def test_a_limit_covers_every_thread_and_library_and_is_undone_after_an_error():
    np.ones((4, 4)) @ np.ones((4, 4))
    with ThreadPoolExecutor(1) as pool:
        before, inside = settings(pool), []
        with pytest.raises(KeyError), threads.limited_to(1):
            inside.append(settings(pool)), {}["missing"]
        assert inside == [{1}]
        assert settings(pool) == before


@pytest.mark.parametrize("count", [1, 2])
def test_threads_are_counted_even_if_they_get_only_one_core_between_them(count):
    host, data = plugin_runtime.for_plugins(HostRuntime)(), bytes(2**24)
    host.resident_threads, together = 16, threading.Barrier(count)

    def part(_):
        together.wait()
        hashlib.sha256(data)  # it releases the GIL

    with threads.limited_to(1), ThreadPoolExecutor(count) as pool:
        for _ in range(12):
            host.time(lambda: list(pool.map(part, range(count))), 0.01)
    assert host.cpu_threads == count

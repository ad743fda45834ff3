"""`kw.bench` shares its caller's process, and must leave it as it was."""

import gc
import logging
import multiprocessing
import os
import random
import signal
import threading
import time
import tracemalloc

import numpy as np
import pytest

import kernelwatt as kw
from kernelwatt.execution import locks
from kernelwatt.measure.audit import memory_costs


def state():
    logger = logging.getLogger("kernelwatt")
    return {
        "gc": (gc.isenabled(), gc.get_threshold()),
        "random": (random.getstate(), str(np.random.get_state())),
        "errors": np.geterr(),
        "environment": dict(os.environ),
        "logging": (logger.level, [*logger.handlers], logger.propagate),
        "cores": os.sched_getaffinity(0),
        "alarm": (signal.getsignal(signal.SIGALRM), signal.getitimer(signal.ITIMER_REAL)),
        "files": os.listdir(),  # noqa: PTH208
    }


def test_settings_and_the_working_folder_are_left_as_they_were(bench, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(gc, "freeze", lambda: pytest.fail("it froze the user's objects"))
    cores = set()

    def noisy(x):
        cores.add(len(os.sched_getaffinity(0)))
        return x + 0 * random.random() * np.random.random()

    with np.errstate(all="raise"):
        before = state()
        cells = bench(noisy, threads=[1, 60_000])
        assert state() == before
    assert list(zip(cells.threads, cells.status, strict=True)) == [(1, "ok"), (60_000, "skipped")]
    assert (min(cores), cells.cpu_threads[0]) == (1, 1)


def test_only_a_numba_function_is_bound_by_the_threads_that_numba_started_with(bench, monkeypatch):
    import numba

    numba.get_num_threads()  # starts them
    monkeypatch.setattr("kernelwatt.runtimes.host.cpu.usable_cores", lambda: 60_000)
    count = numba.config.NUMBA_NUM_THREADS + 1
    cells = bench([np.sqrt, numba.njit(lambda x: np.sqrt(x))], threads=count)
    assert list(cells.status) == ["ok", "skipped"]
    assert "NUMBA_NUM_THREADS" in cells.reason[1]


def test_the_users_tracing_of_memory_goes_on():
    tracemalloc.start()
    try:
        kept = [np.ones(10**6)]
        traced, _ = memory_costs.kept_bytes(lambda: kept.append(np.ones(10**5)))
        assert tracemalloc.is_tracing()
    finally:
        tracemalloc.stop()
    assert traced == pytest.approx(8e5, rel=0.1)


def test_ctrl_c_keeps_the_finished_rows_and_restores_the_settings(bench):
    def interrupted(x):
        if len(os.sched_getaffinity(0)) == 1:
            raise KeyboardInterrupt
        return x

    before = state()
    with pytest.raises(KeyboardInterrupt) as caught:
        bench({"done": abs, "interrupted": interrupted, "never": abs}, threads=1)
    assert list(caught.value.cells.backend) == ["done"]
    assert "finished (1)" in caught.value.__notes__[0]
    assert state() == before


def test_a_function_that_hangs_times_out(bench):
    cells = bench({"hangs": lambda x: time.sleep(100)}, reference=abs, timeout_s=0.3)
    assert cells.status[0] == "timeout"
    assert "timeout_s = 0.3" in cells.reason[0]


def test_it_works_outside_the_main_thread(bench):
    found = []
    thread = threading.Thread(target=lambda: found.extend(bench(abs).status))
    thread.start()
    thread.join()
    assert found == ["ok"]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_machine_is_locked_during_a_cell_and_free_afterwards(bench):
    def is_locked():
        try:
            with locks.building(wait=False):
                return False
        except BlockingIOError:
            return True

    worker = multiprocessing.get_context("fork").Process(target=time.sleep, args=[100])
    seen = []

    def forks(x):
        if worker.pid is None:
            worker.start()  # and inherits the lock's descriptor
        seen.append(is_locked())
        return x

    try:
        cells = bench({"forks": forks, "nested": lambda x: bench(abs)})
        assert (all(seen), is_locked()) == (True, False)
    finally:
        worker.kill()
        worker.join()
    assert "cannot be called by a function that it is measuring" in cells.reason[1]


def test_the_public_functions_survive_importing_the_subpackages_of_their_names():
    from kernelwatt.bench.experiment import bench
    from kernelwatt.bench.reporting import report

    assert (kw.bench, kw.report) == (bench, report)

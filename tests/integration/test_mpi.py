"""Real ranks: right answers, their records, and every way in which a start can fail."""

import json
import os
import shlex
import subprocess
import sys

import numpy as np
import psutil
import pytest
from support import needs
from support.checkout import wait_until
from support.paths import TESTS, importing_from
from support.processes import script

from kernelwatt.runtimes.host import cpu
from kernelwatt.runtimes.mpi import launcher

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def mpiexec():
    needs.modules("mpi4py")
    launcher.find.cache_clear()
    yield launcher.find() or needs.lacking("found no mpiexec (scripts/setup mpi)")
    launcher.find.cache_clear()


@pytest.mark.parametrize(
    ("workload", "backend"),
    [
        *((workload, "mpi") for workload in ("nbody", "slab")),
        *(pytest.param(w, "mpi_cuda", marks=pytest.mark.gpu) for w in ("nbody", "slab", "voxel")),
    ],
)
def test_three_ranks_give_right_and_independent_answers(workload, backend, mpiexec, builds):
    script = "-m", "mpi4py", "-m", "support.ranks"  # mpi4py ends all ranks if one fails
    reply = subprocess.run(
        [*mpiexec.command(3), sys.executable, *script, workload, backend, builds],
        cwd=TESTS,
        env=os.environ | importing_from() | {"NUMBA_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert reply.returncode == 0, reply.stderr
    assert "f64 passed on 3 ranks" in reply.stdout


@pytest.mark.alone
def test_ranks_are_an_axis_and_one_rank_a_body_works(checkout):
    cores = min(cpu.usable_cores(), 2)
    checkout.study("numpy, mpi", "3", "nbody", ranks="[1, 2, n]")
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        output = checkout.run()
    finally:
        os.sched_setaffinity(0, allowed)
    rows = {(row["backend"], row["ranks"]): row for row in checkout.rows()}
    assert list(rows) == [("numpy", "1"), ("mpi", "1"), ("mpi", "2"), ("mpi", "3")]
    assert {row["status"] for row in rows.values()} == {"ok"}
    assert rows["numpy", "1"]["communication_s"] == ""
    assert float(rows["mpi", "1"]["communication_s"]) == 0
    assert (
        0
        < float(rows["mpi", "2"]["communication_s"])
        < float(rows["mpi", "2"]["kernel_high_s"] or 1)
    )
    assert rows["mpi", "3"]["cpu_threads"] == "3"
    flag = f"had more ranks than cores (3 on {cores})"
    assert flag in rows["mpi", "3"]["warnings"]
    assert flag in output
    assert flag in checkout.page()
    assert "more ranks" not in rows["mpi", "1"]["warnings"]
    assert "Strong scaling" in checkout.page()


def solved(checkout, *options, expect):
    command = "solve", "slab", "--backend", "mpi", "-n", "1000", "--json", *options
    output = checkout.run(*command, module="kernelwatt", expect=expect)
    return json.loads(output.splitlines()[-1])


def test_the_first_rank_saves_the_array(checkout):
    hook = "Slab._array_to_save = lambda self, result: [self.n]\n"
    checkout.append("workloads/slab/problem.py", hook)
    assert solved(checkout, "--ranks", "2", "--save", "n.npy", expect=0)["status"] == "ok"
    assert np.load(checkout.root / "n.npy").tolist() == [1000]


def test_a_world_of_the_wrong_size_is_a_failure(checkout, mpiexec, tmp_path):
    separate = script(tmp_path, 'shift 2; "$@" & "$@"; wait; exit 0')  # as another MPI's does
    too_many = script(checkout.root, f'shift 2; exec {shlex.join(mpiexec.command(3))} "$@"')
    for command, size in ((separate, 1), (too_many, 3)):
        checkout.env[launcher.VARIABLE] = command
        reply = solved(checkout, "--ranks", "2", expect=1)
        assert reply["status"] == "failed"
        assert (
            f"2 ranks were asked for, but the launcher started a world of {size}" in reply["reason"]
        )
    checkout.env[launcher.VARIABLE] = script(tmp_path, "exit 7")
    assert "launcher exited early with status 7" in solved(checkout, expect=1)["reason"]


def plant(checkout, action):
    """The last rank does one thing more before it runs."""
    path = checkout.package / "workloads/slab/mpi.py"
    extra = (
        f"        if WORLD.rank == 1:\n            import os, time; {action}\n        self.follow"
    )
    path.write_text(path.read_text().replace("        self.follow", extra))


@pytest.mark.parametrize(
    ("action", "reason"), [("1 / 0", "ZeroDivisionError"), ("os.abort()", "one crashed")]
)
def test_a_rank_that_fails_ends_the_cell_with_its_reason(checkout, action, reason):
    plant(checkout, action)
    assert reason in solved(checkout, "--ranks", "2", expect=1)["reason"]


def test_a_rank_that_hangs_is_ended_with_all_the_others(checkout):
    plant(checkout, "open('pid', 'w').write(str(os.getpid())); time.sleep(1000)")
    checkout.skip_page()
    checkout.study("mpi", "1000", "slab", ranks=2, timeout_s=6)
    checkout.run(expect=1)
    assert checkout.statuses() == {"mpi": "timeout"}
    if (checkout.root / "pid").exists():  # on a slow machine it may not have got that far
        pid = int((checkout.root / "pid").read_text())
        wait_until(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie")

"""A fault costs its own cell, and nothing that was finished."""

import fcntl
import os
import re
import signal

import psutil
import pytest
from support.checkout import Checkout, wait_until

from kernelwatt.runtimes.host.cpu import usable_cores

pytestmark = pytest.mark.slow


def test_faulty_cells_cost_no_other_and_only_they_are_retried(checkout):
    faults = {
        "crashes": ("os.abort()", "failed", "signal 6"),
        "exits": ("os._exit(0)", "failed", "exited early"),
        "hangs": ("time.sleep(999)", "timeout", "timeout_s = 5"),
        "misses": ("self.values[-1] = np.nan", "wrong", "1 of 1000 numbers are unwritten"),
        "raises": ("open(__file__ + 'x')", "failed", "'kernelwatt/workloads/rng/raises.pyx'"),
        "unimportable": ("pass\nimport nowhere", "failed", "ModuleNotFoundError"),
    }
    for name, (action, _, _) in faults.items():
        checkout.plant(name, action)
    checkout.plant("chatters", "print('{')")
    checkout.study(", ".join(["chatters", *faults]), timeout_s=5)
    checkout.run(expect=1)
    fine, *faulty = checkout.rows()
    assert fine["status"] == "ok"
    for row, (_, status, reason) in zip(faulty, faults.values(), strict=True):
        assert (row["status"], row["kernel_s"], row["total_s"]) == (status, "", "")
        assert reason in row["reason"]
    assert "signal 6" in checkout.page()

    checkout.plant("hangs", "pass")
    assert checkout.measured_by(expect=1) == [(name, 1000) for name in faults]
    checkout.run("--report", "snakemake.html")
    assert "cells.csv" in (checkout.root / "snakemake.html").read_text()


@pytest.mark.parametrize(
    ("kill", "how"),
    [(os.killpg, signal.SIGINT), (os.killpg, signal.SIGKILL), (os.kill, signal.SIGKILL)],
    ids=["Ctrl-C", "kill -9 everything", "kill -9 Snakemake"],
)
def test_an_interrupted_run_resumes(checkout, kill, how):
    # The second cell to run starts a daemon, says so, and then waits to be let go.
    checkout.plant(
        "pauses",
        "while glob.glob('results/records/rng-*') and not os.path.exists('go'):"
        " os.path.exists('daemon') or os.system('setsid sleep 600 & echo $! > daemon');"
        " open('paused', 'w').write(str(os.getpid())); time.sleep(0.1)",
    )
    checkout.skip_page()
    checkout.study("pauses", "1000, 2000, 3000")
    paused = checkout.root / "paused"
    with checkout.start() as run:
        pids = []
        wait_until(lambda: paused.exists() and (pids.append(paused.read_text()) or pids[-1]))
        daemon = (checkout.root / "daemon").read_text()
        processes = [psutil.Process(int(pid)) for pid in (pids[-1], daemon)]
        kill(run.pid, how)
        run.wait()
        finished = checkout.records()
        assert len(finished) == 1
        wait_until(lambda: not any(process.is_running() for process in processes))
        if how == signal.SIGINT:
            assert sorted(row["status"] for row in checkout.rows()) == ["failed", "failed", "ok"]
            output = run.stdout.read()
            assert "Interrupted." in output
            assert "Error" not in output
        (checkout.root / "go").touch()
        checkout.run()
    assert finished.items() <= checkout.records().items()
    assert [row["status"] for row in checkout.rows()] == ["ok"] * 3


def test_an_interrupted_forced_run_is_kept_as_partial(checkout):
    checkout.drop_ceilings()
    checkout.skip_page()
    first = "os.path.exists('forced') and not os.path.exists('once')"
    checkout.plant(
        "pauses",
        "while os.path.exists('once') and open('once').read() != str(os.getpid()):"
        " open('paused', 'w'); time.sleep(0.1)\n"
        f"        if {first}: open('once', 'w').write(str(os.getpid()))",
    )
    checkout.study("pauses", "1000, 2000")
    checkout.run()
    (checkout.root / "forced").touch()
    with checkout.start("-R", "measure") as run:
        wait_until((checkout.root / "paused").exists)
        run.terminate()  # Snakemake alone, which by itself would wait for the cell
        assert "their jobs did not finish: 1" in run.communicate(timeout=100)[0]
    assert run.returncode == 1
    kept = sorted(checkout.root.glob("results/history/*/*.jsonl"))
    assert [path.stem.endswith("-partial") for path in kept] == [False, True]


def test_a_kill_while_the_report_is_written_is_made_good(checkout):
    checkout.study()
    revert = checkout.append("report/page.py", "import os; os.killpg(0, 9)\n")
    checkout.run(expect=-9)
    revert()
    assert checkout.measured_by() == []
    assert "Ranking at" in checkout.page()


def test_runs_at_the_same_time_measure_each_cell_once_and_alone(checkout, tmp_path):
    checkout.drop_ceilings()
    elsewhere, log = Checkout(tmp_path / "elsewhere"), tmp_path / "log"
    for place in (checkout, elsewhere):
        place.skip_page()
        place.plant("signs", f"open({str(log)!r}, 'a').write(f'{{os.getpid()}} ')")
        place.study("signs", "1000, 2000, 3000")
    runs = [place.start("--cores", "4") for place in (checkout, checkout, elsewhere)]
    outputs = [run.communicate(timeout=400)[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0, 0], outputs
    pids = log.read_text().split()
    turns = [pid for pid, before in zip(pids, [None, *pids], strict=False) if pid != before]
    assert len(turns) == len(set(pids)) == 6
    assert [row["status"] for row in checkout.rows() + elsewhere.rows()] == ["ok"] * 6


def test_an_edit_during_a_cell_is_not_filed_under_the_old_code(checkout):
    checkout.skip_page()
    checkout.plant("edits", "open(__file__, 'a').write('#')")
    checkout.study("edits")
    checkout.run(expect=1)
    assert checkout.rows()[0]["reason"] == "workloads/rng/edits.py changed during the run"


def test_neither_a_shortage_of_memory_nor_a_crash_erases_a_measurement(checkout):
    checkout.drop_ceilings()
    checkout.skip_page()
    checkout.plant("starves", "os.path.exists('busy') and np.empty(2**57)")
    checkout.plant("crashes", "os.path.exists('busy') and os.abort()")
    checkout.study("starves, crashes")
    checkout.run()
    (checkout.root / "busy").touch()
    assert checkout.measured_by("-F", expect=1) == []
    assert "is skipped this time: keeping its earlier record" in checkout.output
    assert re.search(r"records are kept:\n  failed: rng crashes .*signal 6", checkout.output)
    assert checkout.statuses() == {"starves": "ok", "crashes": "ok"}


def test_a_full_disk_gives_one_message_and_loses_no_record(checkout):
    checkout.drop_ceilings()
    checkout.skip_page()
    checkout.env["PYTHONDONTWRITEBYTECODE"] = "1"  # Python would cache files that are cut short
    # From the second cell on, the worker can write no file of more than 100 bytes. It is the
    # process that holds the machine's lock.
    is_worker = "'-door.lock' in str(p.info['open_files']) and p.cwd() == os.getcwd()"
    checkout.plant(
        "fills",
        "import psutil; glob.glob('results/records/rng-*')"
        " and [p.rlimit(psutil.RLIMIT_FSIZE, (100, 100))"
        f" for p in psutil.process_iter(['open_files']) if {is_worker}]",
    )
    checkout.study("fills", "1000, 2000, 3000")
    during = checkout.run(expect=2)
    finished = checkout.records()
    assert len(finished) == 1
    checkout.under = ["prlimit", "--fsize=1000"]
    before = checkout.run("run", "study.yaml", "-F", module="kernelwatt", expect=2)
    for output in (during, before):
        [message] = [line for line in output.splitlines() if "error" in line.lower()]
        assert re.match(r"error: cannot write /.*: File too large", message)
        assert "Traceback" not in output
    assert checkout.records() == finished


def test_ctrl_c_ends_the_wait_for_another_run(checkout):
    checkout.study()
    (checkout.root / "results/runs").mkdir()
    with (checkout.root / "results/runs/lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with checkout.start() as run:
            assert any(line.startswith("Waiting for another run") for line in run.stdout)
            run.send_signal(signal.SIGINT)
            try:
                assert run.wait(timeout=60) == -signal.SIGINT
            finally:
                run.kill()
            assert "Traceback" not in run.stdout.read()


def test_ctrl_c_ends_the_wait_for_another_folder_s_measurement(checkout, tmp_path):
    checkout.drop_ceilings()
    checkout.study()
    checkout.env["_KERNELWATT_TEST_LOCKS"] = str(tmp_path)
    with (tmp_path / "kernelwatt.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with checkout.start() as run:
            try:
                assert any(line.startswith("Waiting for another kernelwatt") for line in run.stdout)
                os.killpg(run.pid, signal.SIGINT)
                output = run.communicate(timeout=60)[0]
            finally:
                run.kill()
    assert run.returncode == 1
    assert "The next run draws index.html" in output
    assert "Traceback" not in output


def test_ctrl_c_ends_a_run_that_is_importing_or_planning(checkout):
    checkout.study()
    interrupt = "import os; os.kill(os.getpid(), 2)\n"
    revert = checkout.append("cli/app.py", interrupt)
    assert checkout.run("run", module="kernelwatt", expect=-signal.SIGINT) == ""
    revert()
    checkout.append("planning/plan.py", f"def make_plan(*_): {interrupt}")
    assert "Traceback" not in checkout.run(expect=-signal.SIGINT)


def test_tuning_switches_do_not_reach_a_cell_but_paths_do(checkout):
    checkout.skip_page()
    checkout.env |= {"OMP_WAIT_POLICY": "passive", "NUMBA_OPT": "0", "CUPY_CACHE_DIR": "mine"}
    checkout.plant("tells", "open('told', 'w').write(' '.join(os.environ))")
    checkout.study("tells")
    checkout.run()
    told = set((checkout.root / "told").read_text().split())
    assert told & {"OMP_WAIT_POLICY", "NUMBA_OPT", "CUPY_CACHE_DIR"} == {"CUPY_CACHE_DIR"}


def test_one_core_for_snakemake_does_not_shrink_a_cell_or_grow_its_memory(checkout):
    checkout.skip_page()
    checkout.study("numba_cpu", "6e8", workload="slab")
    checkout.run()
    usage = checkout.bundle("cell")[0]["usage"]
    assert usage["cpu_threads"] == usable_cores()
    assert usage["peak_host_bytes"] < 1e9  # an array of the particles would take 2.4e9

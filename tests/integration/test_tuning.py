"""Variants and searches in whole runs, for a plugin and for a program."""

import json
import shutil
import signal
import subprocess
import sys

import pytest
from support.checkout import wait_until

import kernelwatt as kw
from kernelwatt.records import bundle

BACKEND = """
    import os, time
    import numpy as np
    from kernelwatt import Backend

    damaged = []

    class Tuned(Backend):
        outputs = ("y",)
        tunables = {"ms": [60, 59, 1, 21, 20], "fault": %s}
        restrictions = ["fault == 'none' or ms == 1"]

        def allocate(self):
            with open(os.environ["LOG"], "a") as log:
                print(self.ms, self.fault, os.getpid(), file=log)

        def run(self):
            if self.fault == "crash":
                os.abort()
            if self.fault == "hang" or (self.ms == 21 and os.path.exists(os.environ["LOG"] + "~")):
                time.sleep(600)
            if self.fault == "damage":  # for the variants that follow it in this process
                damaged.append(1)
            if self.fault == "damage" or damaged:
                raise ValueError("planted")
            time.sleep(self.ms / 1000 * (self.fault == "none"))
            self.y = np.arange(self.problem.n) ** 2.0 + (self.fault == "wrong")
"""
PROGRAM = r"""
    name: t
    programs:
      p:
        answer: {v: 'v = (\d+)'}
        check: {reference: script}
        backends:
          script:
            sources: [main.sh, build.sh]
            build: sh build.sh {level}
            command: sh main.sh {flags}
            time: {pattern: 'took (\S+)', unit: us}
            tunables: {level: [2, 1, 3, 4], flags: [-O2, "-O3 $(x), y"]}
            restrictions: level < 3 or flags == '-O2'
    experiments: {workload: p, sizes: 1, budget_s: 0.02, %s}
"""


@pytest.fixture
def tuned(home):
    home.env["LOG"] = str(home.root / "log")
    home.write("log", "")
    home.skip_page()
    # These studies need no ceilings, so `clean` would list those that earlier tests share.
    shutil.rmtree(home.root / "results", ignore_errors=True)

    def write(faults=(), top="", **keys):
        home.squares(f"ceilings: false\n{top}", **keys)
        home.write("squares/tuned.py", BACKEND % ["none", *faults])

    return write


def rows(home):
    """Return the rows of the tuned backend, by their tunables' values."""
    cells = kw.load(home.root / "reports/t")
    own = (row for row in cells.itertuples() if row.backend != "plain")
    return {tuple(row.record["tunables"].values()): row for row in own}


def search(home):
    [found] = (r for r in bundle.read(home.root / "reports/t") if r["kind"] == "search")
    return found


def logged(home):
    return [tuple(line.split()) for line in (home.root / "log").read_text().splitlines()]


def test_a_search_outlives_faults_and_reports_only_fresh_processes(home, tuned):
    tuned(["damage", "wrong", "crash", "hang"], tune="time", timeout_s=4)
    home.options = ()
    home.run()
    found = rows(home)
    assert {key: row.status for key, row in found.items()} == {
        **{(ms, "none"): "ok" for ms in (1, 20, 21, 60)},
        **{(1, "damage"): "failed", (1, "wrong"): "wrong"},
        **{(1, "crash"): "failed", (1, "hang"): "timeout"},
    }
    assert "tuned.py:24: ValueError: planted" in found[1, "damage"].reason
    assert [key for key, row in found.items() if row.winner] == [(1, "none")]
    assert len(search(home)["trials"]) == 9
    assert "9 of 9 variants were tried, and 4 rejected" in home.output
    assert "Kernel time against each tunable" in (home.root / "reports/t/index.html").read_text()

    last_process = {(ms, fault): pid for ms, fault, pid in logged(home)}
    for finalist in [(ms, "none") for ms in ("1", "20", "21", "60")]:
        users = {line[:2] for line in logged(home) if line[2] == last_process[finalist]}
        assert users == {finalist}

    before = logged(home)
    assert home.run() == []
    assert "Nothing to measure" in home.output
    assert not any(home.json("clean")["records"])
    [line] = (line for line in home.output.splitlines() if "tunables:" in line)
    home.edit("t.yaml", "tune: time", line.strip())
    home.skip_page()
    home.run()
    assert list(rows(home)) == [(1, "none")]
    assert logged(home) == before  # the winner's record is that of the pasted variant


@pytest.mark.slow
def test_a_killed_search_goes_on_and_more_repeats_need_no_new_search(home, tuned):
    tuned(tune="time", backends="tuned")
    (hang := home.root / "log~").touch()
    command = [sys.executable, "-m", "kernelwatt", "run", "t.yaml"]
    with subprocess.Popen(command, cwd=home.root, env=home.env) as run:
        wait_until(lambda: "21" in {ms for ms, *_ in logged(home)})
        run.send_signal(signal.SIGKILL)
    hang.unlink()
    (home.root / "log").unlink()
    home.run()
    assert [trial["tunables"]["ms"] for trial in search(home)["trials"]] == [60, 59, 1, 21, 20]
    assert "59" not in {ms for ms, *_ in logged(home)}

    first = search(home)
    tuned(tune="time", backends="tuned", top="repeats: 2")
    assert [cell["repeat"] for cell in home.run()] == [2] * 4
    assert search(home)["trials"] == first["trials"]
    assert len(home.run("-R", "measure")) == 8
    assert search(home)["trials"] == first["trials"]
    home.edit("squares/tuned.py", "/ 1000", "/ 999")
    assert len(home.run()) == 8
    assert search(home)["trials"] != first["trials"]


@pytest.mark.slow
def test_the_run_fails_if_no_variant_is_right(home, tuned):
    tuned(tune="time", backends="tuned", max_variants=3)
    home.edit("squares/tuned.py", "** 2.0", "** 3.0")
    home.run(expect=1)
    assert "none of the 3 variants tried is right" in home.output
    assert [row.status for row in rows(home).values()] == ["wrong"] * 3


def test_listed_variants_are_ordinary_cells(home, tuned):
    tuned(tunables="{tuned: [{ms: [2, 60]}, {fault: [wrong], ms: [1, 2]}]}")
    home.run(expect=1)
    found = rows(home)
    assert {key: (row.status, row.record["format"]) for key, row in found.items()} == {
        (2, "none"): ("ok", 5),
        (60, "none"): ("ok", 1),
        (1, "wrong"): ("wrong", 5),
        (2, "wrong"): ("skipped", 5),
    }
    assert found[2, "none"].winner
    assert 0.002 <= found[2, "none"].kernel_s < 0.012
    assert found[60, "none"].kernel_s >= 0.06
    assert "restriction" in found[2, "wrong"].reason


def test_a_program_is_built_and_checked_for_each_variant(home):
    home.skip_page()
    home.write("build.sh", '[ "$1" != 3 ] && echo "$1" > level || { echo "error: no"; exit 1; }')
    took = 'read level < level; echo "took $((level * 20 - ${#1}))"'
    home.write("main.sh", f'{took}; echo "v = $((level / 4))"')
    home.write("t.yaml", PROGRAM % "tune: time")
    home.run()
    found = rows(home)
    assert (found[3, "-O2"].status, found[4, "-O2"].status) == ("failed", "wrong")
    assert "error: no" in found[3, "-O2"].reason
    [winner] = (row for row in found.values() if row.winner)
    assert json.loads(winner.tunables) == {"level": 1, "flags": "-O3 $(x), y"}
    assert winner.kernel_s == pytest.approx(9e-6)

    [line] = (line for line in home.output.splitlines() if "tunables:" in line)
    home.write("t.yaml", PROGRAM % line.strip())
    assert home.run() == []
    assert list(rows(home)) == [(1, "-O3 $(x), y")]


FROZEN = """
    import numba
    import numpy as np
    from kernelwatt import Backend

    STEP = 0

    @numba.njit(cache=True)
    def fill(y, count):
        for i in range(count):
            y[i * STEP] = (i * STEP) ** 2

    class Frozen(Backend):
        outputs = ("y",)
        tunables = {"step": [1, 2]}

        def allocate(self):
            global STEP
            STEP, self.y = self.step, np.empty(self.problem.n)

        def run(self):
            self.y[:] = 0
            fill(self.y, self.problem.n // self.step)
"""


@pytest.mark.slow
@pytest.mark.parametrize("keys", [{"tune": "time"}, {"tunables": "{frozen: {step: [1, 2]}}"}])
def test_no_variant_shares_a_compiled_kernel_with_another_or_with_the_reference(home, keys):
    home.skip_page()
    home.squares(backends="frozen", **keys)
    home.write("squares/frozen.py", FROZEN)
    home.edit("squares/problem.py", "lambda problem: np.arange(problem.n) ** 2.0", '"frozen"')
    home.run(expect=int("tunables" in keys))
    found = rows(home)
    assert (found[1,].status, found[2,].status) == ("ok", "wrong")
    assert "500 of 1000 numbers differ: the answer[1] is 0.0" in found[2,].reason

"""A program's GPU memory, energy and profile, with stand-ins for the instruments."""

import io
import os
import subprocess
from pathlib import Path

import pytest
from support import processes, records
from support.paths import importing_from
from support.profiles import database
from support.program_jobs import COUNT, RIGHT, TIMER, job, measured
from support.reports import text

from kernelwatt.execution import profiling
from kernelwatt.measure import energy
from kernelwatt.measure.profilers import whole_run
from kernelwatt.measure.profilers.nsys_database import Capture, Event
from kernelwatt.measure.programs import process


def test_gpu_memory_is_what_the_gpu_loses_during_the_first_runs(tmp_path, monkeypatch):
    taken, seen = tmp_path / "taken", tmp_path / "seen"

    class Monitor:
        def __init__(self, uuid):
            self.conditions, self.driver = lambda: {"other_processes": 0}, lambda: "580"

        def free_bytes(self):
            if not taken.exists():
                return 8 * 10**9
            seen.touch()
            return 7 * 10**9

    monkeypatch.setattr("kernelwatt.measure.programs.gpus.import_module", lambda _: Monitor)
    Monitor.Monitor = Monitor
    wait = f"for i in $(seq 500); do [ -e '{seen}' ] || sleep 0.01; done"
    script = f"{COUNT}[ $run = 1 ] && touch '{taken}' && {wait}; rm -f '{taken}'; {RIGHT}"
    own = job(tmp_path, script, device_kind="gpu")
    own["target"] |= {"device_platform": "cuda", "uuid": "GPU-a"}
    monkeypatch.setattr(process.timing, "MEMORY_RUNS", 1)
    made = measured(own)
    assert made["usage"]["peak_device_bytes"] == 10**9
    assert made["conditions"][0]["other_processes"] == 1
    assert measured(own)["usage"]["peak_device_bytes"] is None


@pytest.mark.parametrize("wrong_run", [0, 6])
def test_every_metered_run_is_checked_and_our_own_share_is_left_out(
    tmp_path, monkeypatch, wrong_run
):
    def five_runs(run_once, work, protocol, meter, run_s):
        for _ in range(5):
            run_once()
        return {"source": "RAPL", "idle_power_w": 1, "total": records.loop(1, uncertainty_j=0)}

    monkeypatch.setattr(energy, "of_program", five_runs)
    monkeypatch.setattr(energy, "meter_for", lambda _: io.StringIO())
    script = f"{COUNT}[ $run = {wrong_run} ] && echo sum = 41 || {RIGHT}"
    made = measured(job(tmp_path, script, kind="energy", protocol="sustained"))
    if wrong_run:
        assert (made["status"], "energy" in made) == ("wrong", False)
    else:
        total = made["energy"]["total"]
        assert total["joules_per_unit"] < 1
        assert total["joules_per_unit"] + total["uncertainty_j"] == pytest.approx(1)


NSYS = """
if [ "$1" = export ]; then cp "$(dirname "$0")/export" "$4"; exit; fi
echo "$@" > "$(dirname "$0")/arguments"
until [ "$1" = --output ]; do shift; done
report=$2; shift 2; "$@"; echo sum = Generating; env > "$report"
"""


def test_the_time_that_nsys_itself_takes_is_not_the_programs(tmp_path):
    subprocess.run([*whole_run.wrapper("nsys", tmp_path), os.devnull, "true"], check=True)
    for name, seconds in ("idle", 100), ("start", 101), ("end", 107):
        os.utime(tmp_path / name, (seconds, seconds))
    kernel = Event("kernels", "step", 3 * 10**9, 5 * 10**9, 1)
    capture = Capture([kernel], {}, False, duration_ns=9 * 10**9, epoch_ns=100 * 10**9)
    parts = whole_run.break_down(capture, tmp_path)["breakdown"]
    assert parts == {"start_up_s": 1, "kernels_s": 2, "copies_s": 0, "rest_s": 2}


def test_nsys_runs_the_program_itself_and_the_report_divides_its_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", importing_from()["PYTHONPATH"])
    processes.script(tmp_path, NSYS)
    database(
        tmp_path / "export",
        api=[("cudaMalloc", 100, 390, 1)],
        copies=[(1, 400, 600, 2)],
        kernels=[("step", 500, 700, 3), ("step", 650, 800, 4)],
        duration_ns=1000,
    )
    own = job(tmp_path, "printf 'sum = %s' $SUM", TIMER, kind="profile", protocol="nsys")
    own["profiler"], own["program"]["command"]["env"] = str(tmp_path / "my launcher"), {"SUM": "42"}
    made = measured(own, profiling.run(own, io.StringIO()))
    parts = {"start_up_s": 4e-7, "kernels_s": 3e-7, "copies_s": 1e-7, "rest_s": 2e-7}
    assert made["profile"]["breakdown"] == parts
    arguments = (tmp_path / "arguments").read_text()
    assert arguments.endswith(" ./program\n")
    assert "capture-range" not in arguments
    assert "LOG=" not in Path(made["profile"]["native_report"]).read_text()
    assert "Start-up 400 ns Kernels 300 ns" in text([made])
    cell = measured(job(tmp_path, RIGHT))
    cell["timing"]["total_s"] = 7e-7
    page = text([cell, made])
    assert "Start-up (estimated) 200 ns 28.6% 400 ns Kernels 300 ns 42.9% 300 ns" in page

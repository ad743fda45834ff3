"""Measuring a program's cell, with real processes."""

import hashlib
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path
from time import monotonic

import psutil
import pytest
from support import needs, processes, records
from support.paths import importing_from
from support.profiles import database
from support.program_jobs import TIMER, command, job

from kernelwatt.analysis import cells_csv, uncertainty, warnings
from kernelwatt.analysis.speed_ups import speed_ups
from kernelwatt.execution import cell_process, profiling
from kernelwatt.execution.console import Console
from kernelwatt.measure import energy, sampling
from kernelwatt.measure.profilers import whole_run
from kernelwatt.measure.profilers.nsys_database import Capture, Event
from kernelwatt.measure.programs import output, process, ranks, runs
from kernelwatt.measure.programs.program import Program, RunFailed
from kernelwatt.planning.provenance import publishable
from kernelwatt.records import codec, formats

RIGHT = "echo sum = 42"
COUNT = 'echo >> "$LOG"; run=$(wc -l < "$LOG")\n'


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "WARM_UP_S", 0)
    monkeypatch.setenv("LOG", str(tmp_path / "log"))
    return tmp_path / "log"


def measured(own, outcome=None):
    """Return the job's record as it would be read back from the store."""
    made = formats.stamped(own["record"] | (outcome or process.measure(own)))
    return codec.decode(codec.encode(made))


def test_its_own_timer_is_the_kernel_time_and_the_process_is_the_total(tmp_path):
    own = job(tmp_path, f"sleep 0.01; {RIGHT}; echo took 2.5D0 ms", TIMER, threads=2)
    made = measured(own)
    timing = made["timing"]
    assert (timing["kernel_s"], timing["clock"], made["answer"]) == (0.0025, "program", {"sum": 42})
    assert len(timing["total_samples_s"]) == len(timing["samples_s"])
    assert min(timing["total_samples_s"]) >= 0.01
    assert (made["usage"]["cpu_threads"], made["usage"]["peak_device_bytes"]) == (2, None)
    digest = hashlib.sha256((tmp_path / "built/program").read_bytes()).hexdigest()
    assert made["provenance"]["program"]["executable_sha256"] == digest
    assert "unchecked" not in made
    assert not list(tmp_path.glob(".run-*"))


@pytest.mark.parametrize(("protocol", "samples", "runs"), [("fixed", 100, 104), ("batch", 1, 63)])
def test_the_other_protocols_sample_a_program(tmp_path, log, protocol, samples, runs):
    own = job(tmp_path, f'echo >> "$LOG"; {RIGHT}; echo took 0.001 ms', TIMER, protocol=protocol)
    assert measured(own)["timing"]["samples_s"] == pytest.approx([1e-6] * samples)
    assert runs - 2 <= len(log.read_text()) <= runs


def test_a_slow_program_runs_twice_and_an_untimed_one_once(tmp_path, log, monkeypatch):
    monkeypatch.setattr(process.timing, "MAX_MEMORY_S", 0.02)
    own = job(tmp_path, f"{COUNT}sleep 0.02; {RIGHT}")
    timing = measured(own)["timing"]
    assert (len(log.read_text()), timing["clock"]) == (2, "process")
    assert timing["samples_s"] == timing["total_samples_s"]
    once = process.measure(own | {"timed": False})
    assert (len(log.read_text()), once["status"], "timing" in once) == (3, "ok", False)


@pytest.mark.parametrize("wrong_run", [1, 2, 4, 9])
def test_one_wrong_run_gives_no_time(tmp_path, wrong_run):
    script = f"{COUNT}[ $run = {wrong_run} ] && echo sum = 41 || {RIGHT}"
    made = measured(job(tmp_path, script, protocol="fixed"))
    assert (made["status"], made["answer"], "timing" in made) == ("wrong", {"sum": 41}, False)
    assert "sum is 41, but the study expects 42" in made["reason"]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("exit 3", "exited with status 3"),
        ("kill -SEGV $$", "crashed with SIGSEGV"),
        ("true", r"the pattern of sum, 'sum = (\S+)', matches nothing"),
        (RIGHT, "the pattern of the time"),
        (f"{RIGHT}; echo took 99000 ms", "exceeds"),
    ],
)
def test_a_failure_gives_its_cause_and_the_end_of_both_streams(tmp_path, script, cause):
    noise = "seq 9999; seq 9999 >&2; printf '\\377\\033[31m\\a'; echo OUT; echo ERR >&2"
    made = measured(job(tmp_path, f"{noise}; {script}", TIMER))
    reason = publishable(made["reason"])
    assert (made["status"], "timing" in made) == ("failed", False)
    assert cause in reason
    assert "OUT" in reason
    assert reason.endswith("9999 ERR")
    assert reason.isprintable()


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("./none", "no such file"),
        ("./data", "chmod"),
        ("program", "write './program'"),
        ("./crlf", "Unix line ends"),
    ],
)
def test_a_program_that_cannot_start_says_why(tmp_path, word, cause):
    own = job(tmp_path, RIGHT)
    (tmp_path / "built/data").touch()
    (tmp_path / "built/crlf").touch(0o755)
    (tmp_path / "built/crlf").write_bytes(b"#!/bin/sh\r\necho\r\n")
    own["program"]["command"]["words"] = [word]
    assert cause in measured(own)["reason"]


def test_a_part_of_a_number_passes_for_neither_an_answer_nor_a_time(tmp_path):
    answer = job(tmp_path, "echo sum = 42e9", check={"patterns": {"sum": r"sum = (\d+)"}})
    assert "takes only '42'" in measured(answer)["reason"]
    time = job(tmp_path, f"{RIGHT}; echo took 0.1e-9", TIMER | {"pattern": r"took ([\d.]+)"})
    assert "takes only '0.1'" in measured(time)["reason"]


def test_the_reference_runs_once_and_its_failure_is_named(tmp_path, log):
    def with_reference(script, own_script):
        reference = command(tmp_path / "reference", script, "serial")
        return measured(job(tmp_path, own_script, check={"reference": reference, "rtol": 1e-3}))

    for script in ("exit 1", "echo sum = NaN", "echo sum = inf"):
        made = with_reference(script, "echo sum = inf")
        assert made["status"] == "failed"
        assert made["reason"].startswith("the reference, serial, gave no answer")
    script = f"{COUNT}echo sum = 1.0E+03"
    assert with_reference(script, "echo sum = 1000.5")["answer"]["reference_backend"] == "serial"
    assert "the reference, serial, gives 1.0E+03" in with_reference(script, RIGHT)["reason"]
    assert len(log.read_text()) == 1


@pytest.mark.parametrize("change", ["mkdir -p a/b; touch a/b/c", "echo 1 > input", "rm input"])
def test_no_run_sees_what_an_earlier_one_did_to_the_folder(tmp_path, change):
    own = job(tmp_path, f'[ ! -e a ] && [ "$(cat input)" = 0 ] && {RIGHT}; {change}')
    (tmp_path / "built/input").write_text("0\n")
    assert measured(own)["status"] == "ok"
    assert sorted(path.name for path in (tmp_path / "built").iterdir()) == ["input", "program"]


def test_it_gets_its_environment_no_input_and_the_c_locale(tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    own = job(tmp_path, "", check={"patterns": {"sum": "(.+)"}, "expect": {"sum": "C a b|$x"}})
    code = "import os, sys; e = os.environ; print(e['LC_ALL'], e['odd.name'] + sys.stdin.read()"
    own["program"]["command"] |= {
        "words": [sys.executable, "-S", "-c", code + " + sys.argv[1])", "|$x"],
        "env": {"odd.name": "a b"},
        "folder": "",
    }
    assert measured(own)["status"] == "ok"


def test_peak_memory_is_the_programs_own_and_covers_its_children():
    def peak(*words):
        return runs.run(words, os.environ, Path.cwd(), with_memory=True).peak_bytes

    assert 0 < peak("true") < 5e6 < psutil.Process().memory_info().rss
    child = f"'{sys.executable}' -S -c \"b'x' * 60_000_000\"; true"
    assert 60e6 < peak("sh", "-c", child) < 80e6


def test_processes_that_it_leaves_are_ended(tmp_path, log):
    daemon = "setsid sh -c 'echo $$ > ready; exec sleep 600' &\nuntil [ -s ready ]; do :; done"
    script = f'sleep 600 & echo $! >> "$LOG"\n{daemon}\ncat ready >> "$LOG"; {RIGHT}'
    with subprocess.Popen(["sleep", "600"]) as ours:
        status = measured(job(tmp_path, script))["status"]
        is_spared = ours.poll() is None
        ours.kill()
    assert (status, is_spared) == ("ok", True)
    assert not any(psutil.pid_exists(int(pid)) for pid in log.read_text().split())


def test_a_timeout_says_whether_a_run_hung(tmp_path):
    def reason(earlier_s):
        program = Program(["sleep", "600"])
        program.process_s, program.deadline = earlier_s, monotonic
        with pytest.raises(RunFailed) as failure:
            program.run()
        assert failure.value.status == "timeout"
        return failure.value.reason

    assert "it hangs, or needs a longer timeout_s" in reason([])
    assert "needs a longer timeout_s: the time was up in run 3" in reason([50, 60])
    assert "run 2 hung" in reason([-1])


def test_a_hang_is_reported_with_its_output_before_the_worker_ends_it(tmp_path):
    own = job(tmp_path, "trap '' TERM; echo step 7; sleep 600")
    made = measured(own, process.measure(own, monotonic() + 0.7))
    assert (made["status"], made["reason"][-6:]) == ("timeout", "step 7")


@pytest.mark.slow
def test_the_process_stops_a_hang_by_the_jobs_timeout(tmp_path):
    own = job(tmp_path, "echo step 7; sleep 600") | {"timeout_s": 5}
    with (tmp_path / "cell.log").open("w") as file:
        outcome = cell_process.run(own, file, os.environ | importing_from())
    assert (outcome["status"], outcome["reason"][-6:]) == ("timeout", "step 7")
    assert not list(tmp_path.glob(".run-*"))


@pytest.mark.parametrize(
    ("lines", "patterns", "piped"), [(9, {}, 4), (9999, {}, 1), (9999, {"sum": "= (42)"}, 4)]
)
def test_long_output_that_nothing_reads_is_discarded(log, lines, patterns, piped):
    script = f'[ -p /dev/stdout ] && echo >> "$LOG"; seq {lines}; {RIGHT}'
    program = Program(["sh", "-c", script], patterns=patterns)
    for _ in range(4):
        program.run()
    assert len(log.read_text()) == piped


def test_output_that_delays_a_program_leaves_its_time_unranked(tmp_path, monkeypatch):
    own = job(tmp_path, f"yes sum = 1 | head -n 50000; {RIGHT}; head -c 2000000 /dev/zero")
    monkeypatch.setattr(process.timing, "MEMORY_RUNS", 1)
    assert "unranked" not in measured(own)
    monkeypatch.setattr(output, "MAX_HELD_BYTES", 0)
    monkeypatch.setattr(os, "cpu_count", lambda: 10**6)  # so the program shares the reader's cores
    assert "prints so much" in measured(own)["unranked"][0]


def test_every_output_says_that_no_answer_was_checked_and_that_clocks_are_mixed(tmp_path, capsys):
    whole = measured(job(tmp_path, "true", check=None))
    timed = measured(job(tmp_path, "echo took 0.001 ms", TIMER, check=None)) | {"backend": "own"}
    assert (whole["unchecked"], whole["format"]) == (True, 4)
    assert all("no answer checked" in row["warnings"] for row in cells_csv.rows([whole, timed]))
    first, second = (text for _, text in warnings.of_run([whole, timed]))
    assert "no answer of sums was checked" in first
    assert "The time of shell is a whole process" in second
    Console([]).summarise([whole, timed])
    assert "whole process" in capsys.readouterr().out
    page = records.text([whole, timed], plots=False)
    assert "No answer was checked for sums" in page
    assert "the time of shell is a whole process" in page
    assert "passed its check" not in page
    assert "poisoned" not in page


class TestRanks:
    def launcher(self, tmp_path, version=""):
        body = f'[ "$1" = --version ] && echo {version} && exit\n'
        processes.script(tmp_path, body + 'for r in 0 1; do MPI_LOCALRANKID=$r "$@"; done')
        return [str(tmp_path / "my launcher")]

    def test_separate_runs_of_one_rank_are_refused(self, tmp_path):
        made = measured(job(tmp_path, RIGHT, launcher=self.launcher(tmp_path), ranks=2))
        assert made["status"] == "failed"
        assert "as 2 separate runs would" in made["reason"]

    @pytest.mark.parametrize(("version", "status"), [("Open MPI", "failed"), ("HYDRA", "ok")])
    def test_the_launcher_must_be_of_the_linked_mpi(self, tmp_path, monkeypatch, version, status):
        real = ranks.output_of
        linked = "libmpi.so.12 => /lib/libmpi.so.12"
        monkeypatch.setattr(ranks, "output_of", lambda *w: linked if w[0] == "ldd" else real(*w))
        made = measured(job(tmp_path, RIGHT, launcher=self.launcher(tmp_path, version), ranks=2))
        assert made["status"] == status
        assert "MPICH" in (made["reason"] or made["mpi"]["library"])

    def test_ranks_that_disagree_are_refused_though_the_last_is_right(self, tmp_path, monkeypatch):
        monkeypatch.setattr(ranks, "output_of", lambda *_: "libmpi.so.12 HYDRA")
        script = "echo sum = $((41 + MPI_LOCALRANKID))"
        made = measured(job(tmp_path, script, launcher=self.launcher(tmp_path), ranks=2))
        assert (made["status"], "different results" in made["reason"]) == ("failed", True)

    @pytest.mark.slow
    def test_the_launchers_banner_does_not_hide_a_crashed_ranks_output(self, tmp_path):
        mpiexec = shutil.which("mpiexec", path=Path(sys.prefix, "bin")) or needs.program("mpiexec")
        script = "echo last words; sleep 0.2; kill -SEGV $$"
        made = measured(job(tmp_path, script, launcher=[mpiexec, "-n", "1"]))
        assert (made["status"], "last words" in made["reason"]) == ("failed", True)

    def test_the_ranks_take_the_gpus_in_turn(self, tmp_path, log):
        script = f'echo $CUDA_VISIBLE_DEVICES >> "$LOG"; [ $MPI_LOCALRANKID = 1 ] || {RIGHT}'
        own = job(tmp_path, script, launcher=self.launcher(tmp_path), ranks=2, device_kind="gpu")
        own["rank_gpus"], own["target"]["platform"] = ["GPU-a", "GPU-b"], "cuda"
        made = measured(own)
        assert log.read_text().split()[:2] == ["GPU-a", "GPU-b"]
        assert (made["mpi"]["cards"], made["mpi"]["communication_s"]) == (2, None)

    @pytest.mark.slow
    def test_real_ranks_are_timed_and_their_memory_is_the_largest_ranks(self, tmp_path):
        needs.modules("mpi4py")
        mpiexec = shutil.which("mpiexec", path=Path(sys.prefix, "bin")) or needs.program("mpiexec")
        code = (
            "from mpi4py import MPI; w = MPI.COMM_WORLD; b = b'x' * (w.rank * 300_000_000);"
            " s = w.reduce(21); w.rank or print('sum =', s)"
        )
        script = f"exec '{sys.executable}' -c \"{code}\""
        made = measured(job(tmp_path, script, launcher=[mpiexec, "-n", "2"], ranks=2))
        assert made["status"] == "ok", made["reason"]
        assert 300e6 < made["usage"]["peak_host_bytes"] < 500e6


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
    assert "Start-up 400 ns Kernels 300 ns" in records.text([made], plots=False)
    cell = measured(job(tmp_path, RIGHT))
    cell["timing"]["total_s"] = 7e-7
    page = records.text([cell, made], plots=False)
    assert "Start-up (estimated) 200 ns 28.6% 400 ns Kernels 300 ns 42.9% 300 ns" in page


def test_the_report_says_which_cells_shared_a_process():
    shared = records.record("mine", workload="life", provenance={"shared_process": True})
    assert "in their caller's process" in records.text([shared], plots=False)
    mixed = records.text([shared, records.record()], plots=False)
    assert "in a fresh process, except those from kernelwatt.bench" in mixed


def test_speed_ups_compare_whole_processes_if_only_some_have_a_timer():
    def cell(backend, kernel_s, total_s, clock):
        made = records.record(backend, kernel_s, provenance={"program": {}})
        made["timing"] |= {"total_s": total_s, "clock": clock, "phases_s": {}}
        return made

    omp = cell("omp", 1, 8, "program")
    for clock, speed_up in ("process", 0.5), ("program", 4):
        rows = speed_ups([cell("serial", 4, 4, clock), omp]).rows
        assert [row.over_one_core for row in rows] == [1, speed_up]
    page = records.text([cell("serial", 4, 4, "process"), omp], plots=False)
    assert "compares whole processes" in page


def test_a_small_programs_memory_has_bounds_of_its_own_size():
    cell = records.record(provenance={"program": {}}, usage={"peak_host_bytes": 1_500_000})
    value, low, high = uncertainty.host_memory([cell])
    assert 0.9 * value < low < value < high < 1.1 * value

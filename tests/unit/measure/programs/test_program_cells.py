"""Timing and checking a program's cell, with real processes."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path
from time import monotonic

import psutil
import pytest
from support.paths import importing_from
from support.program_jobs import COUNT, RIGHT, TIMER, command, job, measured
from support.reports import text

from kernelwatt.analysis import cells_csv, warnings
from kernelwatt.execution import cell_process
from kernelwatt.execution.console import Console
from kernelwatt.measure.programs import output, process, runs
from kernelwatt.measure.programs.program import Program, RunFailed
from kernelwatt.planning.provenance import publishable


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
    page = text([whole, timed])
    assert "No answer was checked for sums" in page
    assert "sums: The time of shell is a whole process" in page
    assert "passed its check" not in page
    assert "poisoned" not in page

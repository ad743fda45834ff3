"""The `time` command, with real commands."""

import io
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import records
from support.paths import importing_from

from kernelwatt.analysis import cells_csv
from kernelwatt.api.errors import BadInput
from kernelwatt.cli import command_words, time_output
from kernelwatt.cli.time import time_commands
from kernelwatt.measure import energy, sampling
from kernelwatt.measure.programs import commands
from kernelwatt.measure.programs.timing import Peaks
from kernelwatt.runtimes import devices


@pytest.fixture(autouse=True)
def without_meters(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sampling, "WARM_UP_S", 0)
    monkeypatch.setattr(devices, "gpus", list)
    monkeypatch.setattr(energy, "missing_meter", lambda device: "no meter: none here")


@given(st.lists(st.text(st.characters(exclude_characters="\0"), max_size=8), max_size=4))
def test_quoted_words_are_never_taken_for_shell_syntax(arguments):
    assert command_words.split(shlex.join(["echo", *arguments])) == ["echo", *arguments]


@given(st.text("ab '\"\\|$*=~\n", max_size=10))
def test_any_text_gives_its_words_or_is_bad_input(text):
    with suppress(BadInput):
        assert command_words.split(text) == shlex.split(text)


@pytest.mark.parametrize(
    "text", ["a | b", "a>b", "a && b", "a; b", "a $HOME", 'a "b" < c', "a *.c", "A=1 b", "a ~/b"]
)
def test_shell_syntax_is_refused_with_a_command_that_works(text):
    with pytest.raises(BadInput, match="shell syntax") as error:
        command_words.split(text)
    [suggested] = shlex.split(str(error.value).partition("too: ")[2])
    assert command_words.split(suggested) == ["sh", "-c", text]


def test_the_rows_have_the_columns_of_cells_csv_and_a_failure_costs_only_itself(
    tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(commands.timing, "MEMORY_RUNS", 1)
    fails_later = "sh -c 'echo >> count; [ $(wc -l < count) -lt 2 ] || { echo why; exit 7; }'"
    texts = ["sleep 0.01", "no-such-program", fails_later, "sleep 0.01"]
    assert time_commands(texts, 0.1, None, as_json=True) == 1
    rows = json.loads(capsys.readouterr().out)
    assert {tuple(row) for row in rows} == {cells_csv.COLUMNS}
    assert [row["status"] for row in rows] == ["ok", "failed", "failed", "ok"]
    assert [rows[0]["backend"], rows[3]["backend"]] == ["sleep 0.01", "sleep 0.01 (2)"]
    assert "not on PATH" in rows[1]["reason"]
    assert rows[2]["reason"] == "in run 2, exited with status 7. Its stdout ends: why"
    assert rows[2]["kernel_s"] is None
    for row in rows[0], rows[3]:
        assert row["kernel_s"] == row["total_s"] >= 0.01
        assert 0 < row["peak_host_bytes"] < 1e7
        assert "no answer checked" in row["warnings"]
        assert (row["host_joules_per_unit"], row["energy_reason"]) == (None, "no meter: none here")
    assert [path.name for path in tmp_path.iterdir()] == ["count"]


def test_commands_take_turns_and_each_round_starts_with_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "MAX_SAMPLES", 3)
    commands.measure([(k, ["sh", "-c", f"printf {k} >> order"]) for k in "abc"], 600, None)
    assert (tmp_path / "order").read_text().endswith("abcbcacab")


def test_a_subject_that_fails_or_spends_its_budget_leaves_the_others_theirs(monkeypatch):
    now = [0.0]

    class Clock:
        def __init__(self, seconds):
            self.seconds = seconds

        def time(self, work, enqueue_s):
            before = now[0]
            work()
            return now[0] - before

        def run(self):
            now[0] += self.seconds

    monkeypatch.setattr(sampling, "perf_counter", lambda: now[0])
    subjects = [sampling.Subject(c, c.run, lambda: None, 1) for c in (Clock(2), Clock(1 / 64))]
    failing = subjects[0]._replace(run=iter(range(3)).__next__)
    found = sampling.interleaved([*subjects, failing], [3, 3, 0.5], drop_on=(StopIteration,))
    assert list(found) == [0, 1]
    assert (found[0].seconds, found[0].stopped) == ([2, 2], "budget")
    assert (found[1].seconds, found[1].stopped) == ([1 / 64] * 20, "converged")


def test_a_timeout_is_for_one_run(capsys):
    assert time_commands(["sleep 600"], None, 0.05, as_json=True) == 1
    [row] = json.loads(capsys.readouterr().out)
    assert (row["status"], "--timeout" in row["reason"]) == ("timeout", True)


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), float("inf")])
def test_a_budget_must_be_positive(seconds):
    with pytest.raises(BadInput, match="--budget"):
        time_commands(["true"], seconds, None, as_json=False)


def test_the_hosts_joules_are_printed_where_there_is_a_meter(monkeypatch, capsys):
    def one_run(run_once, work, protocol, meter, run_s):
        run_once()
        return {"source": "RAPL", "covers": "host", "idle_power_w": 1, "total": records.loop(5)}

    monkeypatch.setattr(energy, "missing_meter", lambda device: "")
    monkeypatch.setattr(energy, "of_program", one_run)
    monkeypatch.setattr(commands, "Meter", lambda *_: io.StringIO())
    assert time_commands(["sleep 0.01"], 0.01, None, as_json=False) == 0
    printed = capsys.readouterr().out
    assert ("host energy" in printed, "No energy" in printed) == (True, False)
    time_commands(["sleep 0.01"], 0.01, None, as_json=True)
    [row] = json.loads(capsys.readouterr().out)
    assert 0 < row["host_joules_per_unit"] == row["total_host_joules_per_unit"] < 5


def test_the_table_gives_intervals_and_ratios_to_the_fastest():
    def result(name, seconds, spread, peaks):
        usage = {"peak_host_bytes": peaks[1], "peak_device_bytes": None}
        cell = records.record(name, seconds, spread, usage=usage, device_kind="cpu")
        skipped = cell | {"kind": "energy", "status": "skipped", "reason": "no meter"}
        return commands.Result(cell, skipped, Peaks(peaks, [], []))

    printed = time_output.text(
        [result("slow", 2, 0.03, [3e6, 4e6, 5e6]), result("quick", 1, 0.04, [1e6, 2e6, 2e6])]
    )
    lines = [" ".join(line.split()) for line in printed.splitlines()]
    assert lines[1] == "time 2 s [1.94 s, 2.06 s] 2.00× [1.90×, 2.10×]"
    assert lines[2] == "peak memory 4 MB [3 MB, 5 MB] 2.00× [1.50×, 5.00×]"
    assert (lines[4].endswith("the fastest)"), lines[5]) == (True, "time 1 s [960 ms, 1.04 s]")
    assert printed.count("no meter") == 1
    assert lines[-1].startswith("No answer was checked")


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_process_behind(tmp_path, number):
    text = "sh -c 'setsid sleep 600 & echo $$ $! > new; mv new pids; wait'"
    command = [sys.executable, "-m", "kernelwatt", "time", text]
    with subprocess.Popen(
        command, env=os.environ | importing_from(), stderr=subprocess.PIPE
    ) as own:
        while not (tmp_path / "pids").exists() and own.poll() is None:
            time.sleep(0.02)
        own.send_signal(number)
        assert (own.communicate()[1], own.returncode) == (b"", 128 + number)
    assert not any(psutil.pid_exists(int(pid)) for pid in (tmp_path / "pids").read_text().split())

"""What a run shows on the screen."""

import os
import pty
import re
import subprocess
import sys
import termios

import pytest

pytestmark = pytest.mark.slow


def test_a_run_shows_its_cells_and_results_and_keeps_snakemakes_log_in_its_file(checkout):
    checkout.study("numpy, cuda", "1000, 2000", workload="slab", params="{layers: 7}")
    planned = checkout.run("-n")
    assert re.findall(r"(?m)^  slab numpy f32 n=(\S+) layers=7 on ", planned) == ["1,000", "2,000"]
    assert re.search(r"(?m)^measure +2$", planned)
    assert not checkout.records()

    output = checkout.run()
    lines = output.splitlines()
    assert len(lines) < 30
    assert max(map(len, lines[:-1])) < 200
    assert lines[1].startswith("To measure: 2 cells")  # Snakemake first names its profile
    assert len(re.findall(r"(?m)^\[\d+/\d+.*\] ok: slab numpy f32 n=\S+ layers=7 on ", output)) == 2
    assert len(re.findall(r"(?m)^slab numpy f32 n=\S+ layers=7 .* particle/s$", output)) == 2
    assert "Cells: 2 ok, 2 skipped" in lines
    assert lines[-1] == f"Report: {checkout.root}/reports/t/index.html"
    assert "rule measure" not in output
    [log] = checkout.root.glob(".snakemake/log/*.log")
    assert "rule measure" in log.read_text()

    again = checkout.run()
    assert "Nothing to measure." in again
    assert "Cells: 2 ok, 2 skipped" in again
    checkout.skip_page()
    assert "rule measure" in checkout.run("--verbose", "-R", "measure")


def test_a_terminal_gets_a_progress_bar_and_each_failure(checkout):
    checkout.plant("broken", "raise ValueError('no luck\\x1b[2J')")
    checkout.study("numpy, broken")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 200))
    command = [sys.executable, "-m", "kernelwatt", "run", "study.yaml", "--omit-from", "page"]
    streams = {"stdout": terminal, "stderr": terminal}
    with subprocess.Popen(command, cwd=checkout.root, env=checkout.env, **streams) as process:
        os.close(terminal)
        chunks = []
        with pytest.raises(OSError, match="Input/output"):  # the end of a terminal's output
            chunks.extend(iter(lambda: os.read(screen, 4096), None))
    os.close(screen)
    output = b"".join(chunks).decode()
    assert process.returncode == 1, output
    assert re.search(r"\r\|.{20}\| \d+/\d+[^\r]*: rng numpy f32 n=1,000 on ", output)
    assert re.search(r"\] failed: rng broken .*no luck", output)
    assert "] ok:" not in output
    assert "\x1b[2J" not in output

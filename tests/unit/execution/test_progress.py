"""The progress file that a run's jobs write, and the countdown that the driver keeps from it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from kernelwatt.execution import progress
from kernelwatt.execution.progress import CellEvent, Countdown, Reader


def test_each_event_is_read_once_and_in_order(tmp_path):
    reader, events = (
        Reader(tmp_path),
        [CellEvent("a"), CellEvent("a", "failed", "two\nlines, 5 µs", 1.5)],
    )
    for event in events:
        progress.append(tmp_path, event)
    assert reader.new_events() == events
    assert reader.new_events() == []
    progress.append(tmp_path, CellEvent("b"))
    assert reader.new_events() == [CellEvent("b")]


def test_jobs_that_end_together_are_all_reported(tmp_path):
    events = [CellEvent(str(k), "ok", "", 1) for k in range(40)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda event: progress.append(tmp_path, event), events))
    assert sorted(Reader(tmp_path).new_events()) == sorted(events)


def test_a_half_written_line_is_read_once_it_is_complete(tmp_path):
    reader, path = Reader(tmp_path), tmp_path / progress.FILE_NAME
    path.write_bytes(b'["a", "o')
    assert reader.new_events() == []
    path.write_bytes(b'["a", "ok", "", 2]\n')
    assert reader.new_events() == [CellEvent("a", "ok", "", 2)]


@pytest.mark.parametrize("line", [b"", b'["a", "o', b"\0\0\0", b"\xff", b"null", b"7", b"[]"])
def test_a_garbled_line_costs_only_itself(tmp_path, line):
    (tmp_path / progress.FILE_NAME).write_bytes(line + b"\n")
    progress.append(tmp_path, CellEvent("b"))
    assert Reader(tmp_path).new_events() == [CellEvent("b")]


def test_a_missing_or_truncated_file_gives_no_events(tmp_path):
    reader = Reader(run := tmp_path / "run")
    progress.append(run, CellEvent("a"))  # into a folder that does not exist
    assert reader.new_events() == []
    run.mkdir()
    progress.append(run, CellEvent("b"))
    assert reader.new_events() == [CellEvent("b")]
    (run / progress.FILE_NAME).write_bytes(b"cut")
    assert reader.new_events() == []


@pytest.mark.parametrize("error", [0.25, 1, 4])
def test_the_forecast_is_corrected_by_the_time_that_has_passed(error):
    countdown = Countdown({str(k): error * 100 for k in range(30)}, is_queued=False)
    assert countdown.remaining_s(1000) == pytest.approx(error * 3000)
    for k in range(20):  # each cell's process takes 90 s, and Snakemake 10 s more
        countdown.finish(str(k), 90, 1100 + 100 * k)
    assert countdown.remaining_s(3000) == pytest.approx(1000, rel=0.03)


def test_on_slurm_the_queue_does_not_count_and_a_requeued_cell_counts_once():
    countdown = Countdown(dict.fromkeys("abcd", 300), is_queued=True)

    def finish(name, took_s, now):
        countdown.finish(name, took_s, now)
        return countdown.finished, countdown.remaining_s(now)

    assert finish("a", 300, 1000) == (1, 900)
    assert finish("a", 5, 50_000) == (1, 900)
    assert finish("b", None, 60_000) == (2, 600)
    assert finish("c", 300, 70_000) == (3, 300)
    assert finish("d", 300, 80_000) == (4, 0)


def test_cells_are_counted_without_a_forecast():
    countdown = Countdown({"a": 0, "b": 0}, is_queued=False)
    countdown.finish("a", 1, 100)
    countdown.finish("not planned", 1, 101)
    assert (countdown.finished, countdown.total, countdown.remaining_s(101)) == (1, 2, 0)

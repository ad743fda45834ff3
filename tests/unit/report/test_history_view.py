"""The view of a study's past runs."""

import pytest
from support.records import doubted, loop, metered, record
from support.reports import report, table, view, words

from kernelwatt.records import bundle
from kernelwatt.report.views import history


def run(day, seconds, version="1", make=record, **fields):
    fields |= {
        "measured_at": f"2026-01-0{day}T10:00",
        "provenance": {"versions": {"numpy": version}},
    }
    loops = {"kernel": loop(seconds * 1e-9), "total": loop()}
    return [make("a", seconds, **fields), metered("a", loops=loops, **fields)]


@pytest.fixture
def saved(tmp_path):
    def save(*runs):
        for number, records in enumerate(runs):
            (tmp_path / f"{number}.jsonl").write_bytes(bundle.dump(records))
        return sorted(tmp_path.glob("*.jsonl"))

    return save


def test_it_plots_time_and_energy_over_the_runs_and_marks_what_changed(saved):
    reused = record("b", 5, measured_at="2026-01-01T09:00")
    first, second, third = ([*own, reused] for own in (run(1, 2), run(2, 2.001), run(3, 1, "2")))
    _, files = report(third, runs=saved(first, second))
    assert report(third, runs=saved(first, second, third))[1] == files
    points = table(files, "history-card-1000000000", "figures")
    assert [(p["Series"], p["x category"], p["y"]) for p in points] == [
        *[("a", "1", "2"), ("a", "2", "2.001"), ("a", "3", "1"), ("b", "1", "5")],
        *[("a", "1", "2e-09"), ("a", "2", "2.001e-09"), ("a", "3", "1e-09")],
    ]
    assert [("numpy went from 1 to 2" in p["Note"]) for p in points[:3]] == [False, False, True]
    latest, before, *_ = table(files, "history-card-1000000000")
    assert float(latest["Time ÷ before"]) == pytest.approx(1 / 2.001)
    assert (latest["What changed"], before["Time ÷ before, note"]) == (
        "numpy went from 1 to 2",
        "tied",
    )


def test_a_run_in_which_a_cell_was_wrong_or_unranked_is_listed_and_not_plotted(saved):
    wrong = [record("a", status="wrong", measured_at="2026-01-02T10:00")]
    _, files = report(run(4, 6), runs=saved(run(1, 2), wrong, run(3, 0.1, make=doubted)))
    states = [row["Kernel, note"] for row in table(files, "history-card-1000000000")]
    assert states == ["", "unranked", "wrong", ""]
    assert table(files, "history-card-1000000000")[0]["Time ÷ before"] == "3"
    assert {p["x category"] for p in table(files, "history-card-1000000000", "figures")} == {
        "1",
        "4",
    }


def test_one_run_is_no_history_and_included_cells_are_never_part_of_it(saved):
    html, _ = report([*run(1, 2), *run(2, 3, origin="x")], runs=saved(run(1, 2)))
    assert "No cell has been measured twice" in view(html, "history")
    assert 'id="history"' not in report(run(1, 2))[0]


def test_a_damaged_run_is_named_and_only_the_latest_runs_are_read(saved, monkeypatch):
    paths = saved(*(run(day, day) for day in range(1, 5)))
    paths[2].write_text("{")
    monkeypatch.setattr(history, "MAX_RUNS", 3)
    shown = words(view(report(run(5, 1), runs=paths)[0], "history"))
    assert "Run 3 is left out" in shown
    assert "runs 2 to 5" in shown

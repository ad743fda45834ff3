"""What the report makes of the records of programs and of `kw.bench`."""

from support import records
from support.reports import report, table, text

from kernelwatt.analysis import uncertainty
from kernelwatt.analysis.measurements import Measurements
from kernelwatt.analysis.speed_ups import over_baseline


def test_the_report_says_which_cells_shared_a_process():
    shared = records.record("mine", workload="life", provenance={"shared_process": True})
    assert "in their caller's process" in text([shared])
    mixed = text([shared, records.record()])
    assert "in a fresh process, except those from kernelwatt.bench" in mixed


def test_speed_ups_compare_whole_processes_if_only_some_have_a_timer():
    def cell(backend, kernel_s, total_s, clock):
        made = records.record(backend, kernel_s, provenance={"program": {}})
        made["timing"] |= {"total_s": total_s, "clock": clock, "phases_s": {}}
        return made

    omp = cell("omp", 1, 8, "program")
    for clock, speed_up in ("process", 0.5), ("program", 4):
        cells = [cell("serial", 4, 4, clock), omp]
        rows = table(report(cells)[1], "speed-ups")
        assert [float(row["Over one core (serial)"]) for row in rows] == [1, speed_up]
        _, own = over_baseline(cells, "serial", Measurements(cells))
        assert own.of(own.time).value == speed_up
    page = text([cell("serial", 4, 4, "process"), omp])
    assert "compares whole processes" in page


def test_a_small_programs_memory_has_bounds_of_its_own_size():
    cell = records.record(provenance={"program": {}}, usage={"peak_host_bytes": 1_500_000})
    value, low, high = uncertainty.host_memory([cell])
    assert 0.9 * value < low < value < high < 1.1 * value

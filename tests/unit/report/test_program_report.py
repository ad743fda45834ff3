"""What the report makes of the records of programs and of `kw.bench`."""

from support import records

from kernelwatt.analysis import uncertainty
from kernelwatt.analysis.speed_ups import speed_ups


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

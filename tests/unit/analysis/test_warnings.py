"""The warnings that a run prints, and that cells.csv repeats."""

from support.records import CEILING, loop, metered, record

from kernelwatt.analysis.cells_csv import rows
from kernelwatt.analysis.warnings import of_run


def test_a_sound_run_has_no_warnings():
    records = [record("store", 1, **CEILING), record("a", 2), metered("a")]
    assert list(of_run([*records, record("b", status="skipped", reason="no CuPy")])) == []


def test_a_skipped_kind_is_reported_once_and_names_no_record():
    skipped = [metered(name, status="skipped", reason="no meter") for name in "ab"]
    assert list(of_run(skipped)) == [(None, "no energy on Card: no meter")]


def test_a_warning_names_its_record_and_is_repeated_in_the_cells_row():
    too_fast = record("a", 0.5)
    shared = metered("a", loops={"total": loop(other_processes=1)})
    records = [record("store", 1, **CEILING), too_fast, shared]
    subjects, texts = zip(*of_run(records), strict=True)
    assert subjects == (too_fast, shared)
    assert [row["warnings"] for row in rows(records)] == ["; ".join(texts)]

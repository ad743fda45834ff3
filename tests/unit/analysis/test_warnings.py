"""The warnings that a run prints, and that cells.csv repeats."""

from support.records import CEILING, loop, metered, record

from kernelwatt.analysis.ceilings import Ceilings
from kernelwatt.analysis.cells_csv import rows
from kernelwatt.analysis.warnings import of_ranking, of_run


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


def test_ceilings_measured_beside_another_process_are_reported_once():
    shared = {"conditions": [{"other_processes": 0}, {"other_processes": 1}]}
    cells = [record("a", 2), record("b", 3)]
    records = [record("store", 1, **CEILING, **shared), *cells]
    [(subject, text)] = of_run(records)
    assert subject is None
    assert "ceilings of Card were measured while another process" in text
    assert list(of_ranking(cells, Ceilings(records))) == [f"T{text[1:]}."]
    assert list(of_ranking([record("a", 2, origin="elsewhere")], Ceilings(records))) == []

    # A ceiling's slower method sets no limit, so it does not matter how it was measured.
    assert list(of_run([*records, record("memset", 0.9, **CEILING)])) == []

"""The rule by which included bundles are merged."""

import pytest
from support.claims import evaluated
from support.records import CEILING, doubted, metered, record, repeated
from support.reports import report, rows, table, words

from kernelwatt.analysis.cells_csv import cells_csv
from kernelwatt.analysis.groups import bundle_of
from kernelwatt.analysis.measurements import Measurements

OLD, NEW = (
    {"origin": "old", "measured_at": "2026-01-01"},
    {"origin": "new", "measured_at": "2026-02-01"},
)


def counted(*records):
    return [(bundle_of(cell), cell["backend"]) for cell in Measurements(list(records)).timed]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({}, {}, ["new"]),
        ({"source_changed": False}, {"source_changed": True}, ["old"]),
        ({"source_changed": True}, {"source_changed": True}, ["new"]),
        ({}, {"status": "skipped"}, ["old"]),
        ({}, {"status": "timeout"}, ["old"]),
        ({}, {"status": "wrong"}, []),
    ],
)
def test_todays_source_counts_and_then_the_newest(old, new, expected):
    records = [record(**OLD, **old), record(**NEW, **new)]
    for ordered in records, records[::-1]:
        assert [bundle for bundle, _ in counted(*ordered)] == expected


def test_the_studys_own_cell_neither_replaces_nor_is_replaced_by_an_included_one():
    assert counted(record(), record(**OLD), record(**NEW)) == [("", "numpy"), ("new", "numpy")]


def test_the_repeats_of_two_bundles_are_never_pooled():
    [cell] = Measurements([*repeated([1, 1, 1], **OLD), *repeated([4, 4], **NEW)]).timed
    assert (cell["timing"]["kernel_s"], cell["timing"]["stopped"]) == (4, "2 repeats")


def test_one_problem_on_one_device_has_one_ranking_whose_rows_name_their_bundles():
    records = [
        record("a", 1, **OLD),
        record("b", 2, **OLD),
        record("a", 3, **NEW),
        metered("a", **OLD),
    ]
    records += [record("store", 1, **CEILING, **OLD), record("store", 1.5, **CEILING, **NEW)]
    html, files = report(records)
    assert words(html).count("Ranking at") == 1
    first, second = table(files, "ranking-1000000000")
    assert [(row["Backend"], row["Bundle"]) for row in (first, second)] == [
        ("b", "old"),
        ("a", "new"),
    ]
    assert (second["Energy per number (J)"], second["Energy per number, note"]) == (
        "1e-09",
        "from old",
    )
    shares = {
        (row["origin"], row["backend"]): row["limit_share"] for row in rows(cells_csv(records))
    }
    assert second["Share of its limit"] == shares["new", "a"] == "0.5"
    [replaced] = table(files, "replaced")
    assert (replaced["Bundle"], replaced["Kernel (s)"], replaced["Replaced from"]) == (
        "old",
        "1",
        "new",
    )


def test_a_claim_uses_the_cells_that_the_ranking_shows():
    records = [record("cupy", 4, **OLD), record("cuda", 1, **OLD), record("cuda", 2, **NEW)]
    [result] = evaluated("ratio: [cupy, cuda], published: 2", *records).results
    assert result.value == 2


def test_a_claim_pairs_no_gpu_with_another_machines_cpu():
    cpu = record("numpy", 9, device="Host", device_kind="cpu", **OLD)
    gpus = record("cuda", 3, **OLD), record("cuda", 1, device="Other", **NEW)
    found = evaluated("ratio: [numpy, cuda], published: 2", cpu, *gpus).results
    assert [result.value for result in found] == [3]


@pytest.mark.parametrize(("old", "new"), [(doubted, record), (record, doubted)])
def test_an_energy_is_left_out_if_its_own_cell_or_the_one_that_counts_is_unranked(old, new):
    html, _ = report([old(**OLD), metered(**OLD), new(**NEW)])
    assert "nJ" not in words(html)


def test_the_variants_of_two_bundles_have_one_winner_in_cells_csv():
    def variant(tile, seconds, **fields):
        return record("a", seconds, tunables={"tile": tile}, default_tunables={"tile": 1}, **fields)

    records = [variant(1, 2, **OLD), variant(2, 1, **OLD), variant(2, 3, **NEW)]
    assert [row["winner"] for row in rows(cells_csv(records))] == ["True", "False", "False"]

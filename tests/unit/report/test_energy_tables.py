"""Energy and power in the page, in LaTeX and in the CSV files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.records import loop, metered, record
from support.reports import energy_tables, page, power_tables, report, rows
from support.reports import text as shown

from kernelwatt.analysis import units
from kernelwatt.analysis.cells_csv import cells_csv
from kernelwatt.analysis.energy_csv import energy_csv, power_csv
from kernelwatt.records import codec
from kernelwatt.report.tables.as_latex import latex

POLLING = {"name": "polling", "budget_s": 1200.0, "interval_s": 5.0}
RECORDS = [
    record("a"),
    record("a", n=5),
    record("a", origin="theirs"),
    record("b", status="timeout"),
    metered("a"),
    metered("a", POLLING, {"total": loop(4e-9, 210)}),
    metered("b", loops={"kernel": loop(5e-10, 600), "total": loop(2e-9, 300)}),
    metered("a", origin="theirs", loops={"kernel": loop(7e-9, 90), "total": loop(8e-9, 80)}),
    metered("c", status="skipped", reason="no meter"),
]


def values(table):
    return [[entry.value for entry in row.entries] for row in table.rows]


def groups(table):
    return list(dict.fromkeys(column.group for column in table.columns if column.group))


def test_a_cells_row_has_its_own_kernels_energy():
    found = [(r["joules_per_unit"], r["total_joules_per_unit"]) for r in rows(cells_csv(RECORDS))]
    assert found == [("1e-09", "3e-09"), ("", ""), ("7e-09", "8e-09"), ("", "")]


def test_energy_by_backend():
    ours, polled, theirs = energy_tables(RECORDS)
    assert groups(ours) == ["Kernel alone", "Whole run"]
    assert values(ours)[0] == ["b", 0.5, 600, 99, 2, 300, 99]
    assert (values(ours)[-1], ours.warnings) == (["c", *[None] * 6], ["c on Card: no meter."])
    assert groups(polled) == ["Whole run", "Whole run, polled every 5 s for 1200 s"]
    assert values(polled) == [["a", pytest.approx(3), 200, 40, 4, 210, 99]]
    assert "measured elsewhere: theirs" in theirs.title
    first = rows(report(RECORDS)[1][f"tables/{ours.name}.csv"])[0]
    energy = "Kernel alone: Energy per number"
    assert (first[f"{energy} (nJ)"], first[f"{energy}, uncertainty (nJ)"]) == ("0.5", "0.0025")
    assert "0.5000\xa0±\xa00.0025" in page("t", RECORDS)
    assert r"b & 0.5000~$\pm$~0.0025 & 600 & 99 &" in latex([ours])


def test_power_by_backend_and_gpu():
    [table] = power_tables(RECORDS)
    assert [own.heading for own in table.columns[1:3]] == [
        "Card",
        "Card (measured elsewhere: theirs)",
    ]
    assert values(table)[0] == ["a", 500, 90, 200, 80, 210, None]
    first = rows(power_csv(RECORDS))[0]
    assert first["scope"] == "kernel"
    assert (first["power_w: Card"], first["power_w: Card (theirs)"]) == ("500", "90")


def test_included_bundles_share_one_column_for_each_gpu():
    records = [metered("a", origin="part"), metered("a", origin="all"), metered("b", origin="all")]
    [table] = power_tables(records)
    assert values(table) == [["a", 500, 200], ["b", 500, 200]]


def test_a_tables_file_is_named_by_its_gpu_however_long_its_caption():
    params = {"a_long_name_of_a_parameter": 1, "and_another_that_is_longer_still": 2}
    records = [metered("a", device=gpu, params=params) for gpu in ("One", "Other")]
    names = [table.name for table in (*energy_tables([*records, *RECORDS]), *power_tables(records))]
    assert len(set(names)) == len(names) == 6
    assert [table.name for table in energy_tables(records[1:])] == names[1:2]


def test_energy_csv_has_every_loop_and_every_reason():
    found = rows(energy_csv(RECORDS))
    assert [(r["scope"], r["interval_s"], r["power_w"]) for r in found[:3]] == [
        *[("kernel", "", "500"), ("total", "", "200"), ("total", "5.0", "210")]
    ]
    assert [found[-1][c] for c in ("status", "reason", "power_w")] == ["skipped", "no meter", ""]


@pytest.mark.parametrize(
    ("loops", "said"),
    [
        ({"kernel": loop(), "total": loop(other_processes=1)}, "another process"),
        ({"kernel": loop(utilisation=0.2), "total": loop()}, "includes idle gaps"),
        ({"kernel": loop(uncertainty_j=1e-10), "total": loop()}, "uncertain by 10"),
        ({"kernel": loop(sampled_power_w=350), "total": loop()}, "but 350 W by the sampled"),
        ({"kernel": loop(), "total": loop(), "covers": "module"}, "covers the whole module"),
        ({"restore": loop(), "total": loop()}, "lost in that of restoring"),
    ],
)
def test_a_warning_appears_wherever_its_value_does(loops, said):
    records = [record(), metered(loops=loops)]
    tables = latex(energy_tables(records)), latex(power_tables(records))
    for text in (page("t", records), cells_csv(records), energy_csv(records), *tables):
        assert said in text
    assert said not in page("t", RECORDS)


def test_a_modules_meter_is_named_once_in_a_table_and_in_every_row_of_the_csv():
    loops = {"total": loop(sampled_power_w=499.5, paused_s=0.1), "covers": "module"}
    records = [codec.decode(codec.encode(metered(name, loops=loops))) for name in "ab"]
    [note] = energy_tables(records)[0].warnings
    assert note.startswith("Card has a meter that covers the whole module")
    columns = "covers", "sampled_power_w", "paused_s"
    found = [[row[c] for c in columns] for row in rows(energy_csv([*records, metered()]))]
    assert found == [["module", "499.5", "0.1"]] * 2 + [["", "", ""]] * 2


@pytest.mark.parametrize(
    ("idle_w", "origin", "is_said"),
    [(124, {}, False), (133, {}, True), (133, {"origin": "x"}, False)],
)
def test_a_gpu_whose_idle_power_changed_is_named(idle_w, origin, is_said):
    later = metered("b", **origin)
    later["energy"]["idle_power_w"] = idle_w
    assert ("Card idled at 120 to" in page("t", [metered("a"), later])) == is_said


def test_users_text_stays_text():
    text = "=[1]_&%#$^~{\\input{x}<b>\n\nz"
    records = [metered(text, device=text, unit=text, workload=text, origin=text)]
    escaped = (
        r"={[}1{]}\_\&\%\#\$\textasciicircum{}\textasciitilde{}\{\textbackslash{}input\{x\}"
        r"\textless{}b\textgreater{}  z"
    )
    # The table is split in three. Each part has the text four times, and the last adds the bundle.
    assert latex(energy_tables(records)).count(escaped) == 3 * 4 + 1
    assert "\\input" not in latex([*energy_tables(records), *power_tables(records)])
    assert "<b>\n" not in page("t", records)
    for write_csv in (energy_csv, power_csv):
        assert rows(write_csv(records))[0]["backend"] == f"'{text}"


def test_an_energy_record_holds_its_energy_and_no_timing():
    assert codec.decode(codec.encode(metered())) == metered()
    for damaged in (metered() | {"timing": record()["timing"]}, metered() | {"status": "wrong"}):
        with pytest.raises(codec.UnreadableRecord, match="its energy if, and only if"):
            codec.decode(codec.encode(damaged))


@pytest.mark.parametrize("odd", [{"joules_per_unit": -1}, {"utilisation": 99}, {"power_w": 0}])
def test_an_impossible_value_is_refused(odd):
    with pytest.raises(codec.UnreadableRecord, match=rf"energy\.total\.{next(iter(odd))}"):
        codec.decode(codec.encode(metered(loops={"total": loop(**odd)})))


def test_concatenated_bundles_keep_each_cell_with_its_own_energy():
    records = []
    for day, joules in ((1, 1e-9), (2, 5e-9)):
        loops = {"kernel": loop(joules), "total": loop(joules)}
        records += [record(measured_at=f"{day}a"), metered(loops=loops, measured_at=f"{day}b")]
    assert [row["joules_per_unit"] for row in rows(cells_csv(records))] == ["1e-09", "5e-09"]
    assert [row[:2] for row in values(energy_tables(records)[0])] == [["numpy", pytest.approx(5)]]
    assert len(rows(power_csv(records))) == 4


@given(st.floats(1e-4, 1e6), st.floats(1e-6, 1))
def test_an_uncertainty_is_never_rounded_away(value, share):
    shown, _, margin = units.uncertain(value, value * share).split("\xa0")
    assert float(shown) == pytest.approx(value, rel=1e-3)
    assert float(margin) >= value * share * (1 - 1e-9)


@pytest.mark.parametrize("workload", ["rng", "slab"])
def test_the_counterparts_of_the_transport_papers_tables_are_named(workload):
    records = [record(workload=workload), metered(workload=workload)]
    assert "Energy on Card, the counterpart of Table 2" in shown(records)
    assert "Table 3 is in Askar et al." in latex(power_tables(records))
    for other in ({"n": 5}, {"precision": "f64"}, {"provenance": {"shared_process": True}}):
        assert "counterpart" not in shown([own | other for own in records])


def test_no_caption_asks_a_question():
    later = metered("b")
    later["energy"]["idle_power_w"] = 150
    assert "?" not in shown([metered("a"), later]) + latex(energy_tables([metered("a"), later]))

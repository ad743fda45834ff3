"""One typed table as HTML, CSV and LaTeX."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.reports import report, rows

from kernelwatt import shipped
from kernelwatt.records import bundle
from kernelwatt.report import formats
from kernelwatt.report.tables import as_csv, as_html
from kernelwatt.report.tables.as_latex import latex
from kernelwatt.report.tables.table import CONFIDENCE, Column, Entry, table_of

_QUANTITY = re.compile(
    r"=?[-+]?\d[\d,.e^+-]*(%|×|\s[pnµmkMGT]?(s|J|W|B|Hz|B/s|FLOP/s|°C)?)?( (to|±) .*)?"
)


def one_column(entries, *options):
    return table_of("t", "Title", entries, [Column("A", lambda own: own, *options)])


def test_each_output_shows_a_value_with_its_interval_in_its_own_way():
    entries = [Entry(2.15e-9, (2.1e-9, 2.2e-9), note="a note"), Entry(776e-12), Entry(None)]
    table = one_column(entries, formats.JOULES, CONFIDENCE)
    assert as_csv.csv(table).splitlines() == [
        'A (J),"A, 95% low (J)","A, 95% high (J)","A, note"',
        "2.15e-09,2.1e-09,2.2e-09,a note",
        "7.76e-10,,,",
        ",,,",
    ]
    shown = as_html.html(table).replace("\xa0", " ")
    assert re.findall(r'data-value="(\S+)">([\d.]+ \w+)', shown) == [
        ("2.15e-09", "2.15 nJ"),
        ("7.76e-10", "776 pJ"),
    ]
    assert "2.1 nJ to 2.2 nJ" in shown
    assert "A (nJ) \\\\\n\\midrule\n2.150~$\\pm$~0.050 \\\\\n0.776 \\\\\n-- \\\\" in latex([table])


@given(st.lists(st.floats(-1e17, 1e17) | st.integers(1, 2**62), min_size=1, max_size=5))
def test_a_number_reads_back_from_csv(values):
    found = rows(as_csv.csv(one_column(values, formats.SECONDS)))
    for value, row in zip(values, found, strict=True):
        if isinstance(value, int):
            assert int(row["A (s)"]) == value
        assert float(row["A (s)"]) == pytest.approx(value, rel=1e-6)


@given(st.text(st.characters(exclude_categories=["Cs"]), min_size=1))
def test_text_stays_text(text):
    table = one_column([Entry(text, note=text, marks=(text,))])
    assert rows(as_csv.csv(table))[0]["A"] in (text, f"'{text}")
    markup = str(as_html.html(table))
    assert html.unescape(re.sub("<[^>]*>", "", markup)).count(text) >= 3
    plain = as_html.html(one_column([Entry("x", note="x", marks=("x",))]))
    assert re.findall(r"</?\w+", markup) == re.findall(r"</?\w+", plain)


def test_a_table_that_is_too_wide_or_too_long_for_a_page_is_split_and_loses_nothing():
    columns = [Column("Name", lambda row: f"row{row}", is_main=True)]
    columns += [
        Column(f"c{k}", lambda r, k=k: 10**6 + 100 * r + k, formats.plain("d")) for k in range(20)
    ]
    floats = latex([table_of("t", "Title", range(60), columns)]).split(r"\begin{table}")[1:]
    assert len(floats) > 3
    assert all("Name &" in own for own in floats)
    found = re.findall(r"\b1\d{6}\b", "".join(floats))
    assert sorted(map(int, found)) == [10**6 + 100 * r + k for r in range(60) for k in range(20)]


@pytest.mark.slow
def test_no_csv_of_the_reference_results_has_a_number_with_a_unit_or_an_uncertainty():
    bundles = shipped.bundles().items()
    _, files = report(
        [own | {"origin": name} for name, path in bundles for own in bundle.read(path)]
    )
    tables = [rows(content) for name, content in files.items() if name.endswith(".csv")]
    texts = {text for table in tables for row in table for text in row.values()}
    assert len(tables) > 100
    for text in filter(_QUANTITY.fullmatch, texts):
        assert re.fullmatch(r"-?[\d.]+(e[-+]\d+)?|\d{4}-\d\d-\d\d", text)

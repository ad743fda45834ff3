"""The page's plots and tables as files, its source listings, and its size."""

import csv
import io
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import escape
from support.records import record

from kernelwatt.analysis import units
from kernelwatt.analysis.line_count import lines_of_code
from kernelwatt.report import assets
from kernelwatt.report.page import page
from kernelwatt.report.tables.html_table import HtmlTable

SWEEP = [
    record(backend, k * n * 1e-6, n=n) for k, backend in enumerate("ab", 1) for n in (10, 2000)
]


def rendered(records, **keys):
    files = {}
    return page("t", records, files=files, **keys), files


def rows(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def column(*texts):
    cells = "".join(f"<tr><td>{escape(text)}</td><td>x</td></tr>" for text in texts)
    return [row[0] for row in rows(HtmlTable.of(f"<tr><th>A</th><th>B</th></tr>{cells}").csv())]


def test_every_plot_is_a_pdf_and_every_table_a_csv():
    html, files = rendered(SWEEP)
    linked = re.findall(r'href="generated/([^"]+)"', html)
    pdfs, csvs = ([files[p] for p in linked if p.endswith(kind)] for kind in (".pdf", ".csv"))
    assert len(pdfs) == html.count("<img ") > 0
    assert all(pdf.startswith(b"%PDF") and b"/Type3" not in pdf for pdf in pdfs)
    assert len(csvs) == html.count("<table") > 2
    assert len(set(linked)) == len(linked)
    assert len(json.loads(files["figures/captions.json"])) == len(pdfs)


def test_a_tables_file_has_plain_numbers_in_si_units():
    [content] = (v for name, v in rendered(SWEEP)[1].items() if name.endswith("ranking-2000.csv"))
    table = list(csv.DictReader(io.StringIO(content.decode())))
    assert [(row["Backend"], float(row["Kernel (s)"])) for row in table] == [
        ("a", 2e-3),
        ("b", 4e-3),
    ]


def test_a_files_name_does_not_depend_on_the_rest_of_the_study():
    others = [record("a", n=n, params={"seed": 0}) for n in (5, 50)]
    alone, among = rendered(SWEEP)[1], rendered([*others, *SWEEP])[1]
    own = [name for name in alone if "/rng-f32" in name]
    assert {name.rpartition(".")[2] for name in own} == {"pdf", "csv", "tex"}
    assert all(alone[name] == among[name] for name in own)


@pytest.mark.slow
def test_drawing_in_several_processes_changes_nothing():
    cells = [cell | {"params": {"seed": seed}} for cell in SWEEP for seed in range(4)]
    assert rendered(cells, processes=2) == rendered(cells)


def test_only_a_column_in_one_unit_becomes_numbers():
    assert column(units.seconds(1.5e-6), units.MISSING, units.seconds(2)) == [
        "A (s)",
        "1.5e-06",
        "",
        "2",
    ]
    assert column("2^24", "1.6e7", "1,000") == ["A", "16777216", "16000000", "1000"]
    assert column(units.seconds(1), "none") == ["A", "1 s", "none"]
    assert column('=1+1,"</td>&amp;') == ["A", "'=1+1,\"</td>&amp;"]


@given(st.floats(1e-12, 1e17), st.sampled_from(["s", "J", "B/s", "FLOP/s", ""]))
def test_a_printed_quantity_reads_back(value, unit):
    printed = " ".join(units.prefixed(value, unit).split())
    assert units.read_back(printed) == (pytest.approx(value, rel=1e-3), unit)


@given(st.integers(1, 2**62))
def test_a_printed_size_reads_back_exactly(n):
    assert units.read_back(units.size(n)) == (n, "")


def test_a_page_that_runs_out_of_room_says_so(monkeypatch):
    cells = [cell | {"params": {"seed": seed}} for cell in SWEEP for seed in range(6)]
    monkeypatch.setitem(assets.BUDGET_BYTES, "plots", 80_000)
    monkeypatch.setitem(assets.BUDGET_BYTES, "sections", 110_000)
    html, _ = rendered(cells)
    assert "too many sections to draw" in html
    assert "more of its problems" in html
    monkeypatch.setattr(assets, "PAGE_BYTES", len(html.encode()) - 1)
    html, files = rendered(cells)
    assert len(html.encode()) <= assets.PAGE_BYTES
    assert "no room for this plot" in html
    assert html.count("<img ") + 1 == sum(name.endswith(".pdf") for name in files)


def test_the_parts_of_a_page_fit_in_it():
    parts = (room for part, room in assets.BUDGET_BYTES.items() if part != "plots")
    assert sum(parts) < assets.PAGE_BYTES - 1_000_000 < 9_000_000


def test_source_stands_beside_its_speed_as_text():
    texts = {"rng/a.py": "x = '</pre>'\ny = 2\n", "rng/_helper.cuh": "int z;\n"}
    html, files = rendered(
        SWEEP, listings={"files_of": {"rng": {"a": list(texts)}}, "texts": texts}
    )
    table = rows(files["tables/source-rng.csv"].decode())
    assert [row[:3] for row in table[1:]] == [["a", "2", "3"], ["b", "", ""]]
    assert "&lt;/pre&gt;" in html


def test_lines_of_code_leave_out_prose():
    python = '"""A\nB"""\r\n\r\n# c\ndef f():\n    "d"\n    return """e\nf"""  # g\n'
    assert lines_of_code("a.py", python) == 3
    assert lines_of_code("a.cu", '/* a\nb */ int c; // d\n\n// e\nputs("/*");\nint f; /**/') == 3
    assert lines_of_code("a.py", "def (:\n  x") == 2


def test_no_name_makes_two_sections_share_a_file():
    origins = ["кластер", "сервер", "a b", "a-b"]
    _, files = rendered([record(), *(record(origin=origin) for origin in origins)])
    assert sum(name.startswith("latex/rng") for name in files) == 5


def test_a_concatenated_bundle_may_hold_a_cell_that_later_failed():
    cells = [record(measured_at="2026-01-01"), record(status="failed", measured_at="2026-01-02")]
    assert "1 failed" in rendered(cells)[0]

"""The page's plots and tables as files, its source listings, and its size."""

import json
import re

import pytest
from support.records import record
from support.reports import page, report, rows, table

from kernelwatt.analysis.line_count import lines_of_code
from kernelwatt.report import assets
from kernelwatt.report import page as page_module

SWEEP = [
    record(backend, k * n * 1e-6, n=n) for k, backend in enumerate("ab", 1) for n in (10, 2000)
]


def rendered(records, **keys):
    files = {}
    return page("t", records, files=files, **keys), files


def width_mm(pdf):
    return round(float(re.search(rb"/MediaBox \[ 0 0 (\S+)", pdf)[1]) * 25.4 / 72)


def test_every_plot_links_its_pdf_and_its_data_and_every_table_its_csv_and_its_latex():
    html, files = rendered(SWEEP)
    figures = re.findall(r'(?s)<figure class="(\w+)"(.*?)</figure>', html)
    assert {kind for kind, _ in figures} == {"plot", "table"}
    for kind, figure in figures:
        suffixes = {path[-3:] for path in re.findall(r'href="generated/([^"]+)"', figure)}
        assert suffixes == ({"pdf", "csv"} if kind == "plot" else {"csv", "tex"})
    linked = re.findall(r'href="generated/([^"]+)"', html)
    assert len(set(linked)) == len(linked)
    assert set(linked) <= files.keys()
    assert {"cells.csv", "records.jsonl"} < set(re.findall(r'href="([^"]+)"', html))
    pdfs = {name: files[name] for name in linked if name.endswith(".pdf")}
    assert all(pdf.startswith(b"%PDF") and b"/Type3" not in pdf for pdf in pdfs.values())
    assert all(b"/FontFile2" in pdf for pdf in pdfs.values())
    assert {f"figures/{name}" for name in json.loads(files["figures/captions.json"])} == pdfs.keys()
    widths = {name.rpartition("9329-")[2]: width_mm(pdf) for name, pdf in pdfs.items()}
    assert widths == {"figures/overview.pdf": 85, "time.pdf": 170, "time-column.pdf": 85}


def test_a_plots_data_and_its_points_have_the_rankings_values_and_intervals():
    html, files = rendered(SWEEP)
    files = {name: content.decode() for name, content in files.items() if name.endswith(".csv")}
    first = table(files, "ranking-2000")[0]
    point = table(files, "time", "figures")[1]
    assert (point["Series"], point["x"], point["y quantity"]) == (
        "a",
        "2000",
        "Time of one run (s)",
    )
    ends = first["Kernel, 95% low (s)"], first["Kernel, 95% high (s)"]
    assert (point["y"], point["y low"], point["y high"]) == (first["Kernel (s)"], *ends)
    said = (
        "<title>a\nSize n: 2,000\nTime of one run: 2 ms (95% interval 1.978 ms to 2.022 ms)</title>"
    )
    assert said in html.replace("\xa0", " ")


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


def test_a_page_that_runs_out_of_room_says_so_and_still_saves_every_table(monkeypatch):
    cells = [cell | {"params": {"seed": seed}} for cell in SWEEP for seed in range(6)]
    everything = {name for name in report(cells)[1] if name.startswith(("tables", "latex"))}
    monkeypatch.setattr(assets, "MAX_PLOTS", 2)
    monkeypatch.setattr(page_module, "BLOCK_BYTES", 35_000)
    html, files = rendered(cells)
    assert "too many plots to draw" in html
    assert "more of this view's parts" in html
    assert everything <= files.keys()
    assert set(re.findall(r'href="#([^"]+)"', html)) <= set(re.findall(r' id="([^"]+)"', html))
    monkeypatch.setattr(page_module, "PAGE_BYTES", len(html.encode()) - 1)
    html, _ = rendered(cells)
    assert len(html.encode()) <= page_module.PAGE_BYTES
    assert html.count("no room for this plot") == 1


def test_the_page_stays_under_10_mb():
    assert page_module.BLOCK_BYTES + 1_000_000 < page_module.PAGE_BYTES < 10_000_000


def test_a_backends_name_links_to_its_source_which_stands_beside_its_speed():
    texts = {"rng/a.py": "x = '</pre>'\ny = 2\n", "rng/_helper.cuh": "int z;\n"}
    html, files = report(SWEEP, listings={"files_of": {"rng": {"a": list(texts)}}, "texts": texts})
    found = [list(row.values())[:3] for row in rows(files["tables/source-rng.csv"])]
    assert found == [["a", "2", "3"], ["b", "", ""]]
    [anchor] = set(re.findall(r'<a class="backend" href="#([^"]+)"><i[^>]*></i>a<', html))
    assert re.search(
        rf'id="{anchor}"[^>]*><summary>.*?rng/a.py.*?\n<pre>x = &#39;&lt;/pre&gt;', html
    )


def test_lines_of_code_leave_out_prose():
    python = '"""A\nB"""\r\n\r\n# c\ndef f():\n    "d"\n    return """e\nf"""  # g\n'
    assert lines_of_code("a.py", python) == 3
    assert lines_of_code("a.cu", '/* a\nb */ int c; // d\n\n// e\nputs("/*");\nint f; /**/') == 3
    assert lines_of_code("a.py", "def (:\n  x") == 2


def test_no_name_makes_two_sections_share_a_file():
    names = ["кластер", "сервер", "a b", "a-b"]
    _, files = report([record(workload=name) for name in names])
    assert len([name for name in files if name.startswith("latex/")]) == 4 + len(names)


def test_a_concatenated_bundle_may_hold_a_cell_that_later_failed():
    cells = [record(measured_at="2026-01-01"), record(status="failed", measured_at="2026-01-02")]
    assert "1 failed" in report(cells)[0]

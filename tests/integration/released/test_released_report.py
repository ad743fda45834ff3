"""The files of a report, for a study with claims that includes a bundle of the release."""

import csv
import json
import re
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.slow

FIGURES = "kwclaim", "kwlow", "kwhigh", "kwpublished", "kwverdict"
PROSE = {"warnings", "energy_reason", "reason", "source_changed"}


@pytest.fixture(scope="module")
def report(shared_home):
    shared_home.run("run studies/report.yaml", status=0)
    return shared_home.root / "reports" / "paper"


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def value(text):
    """A number, the parameters' object, or text."""
    try:
        return json.loads(text) if text.startswith("{") else float(text)
    except ValueError:
        return text


def number_columns(path):
    """The headings of a CSV file's columns that hold plain numbers, and nothing else."""
    columns = zip(*rows(path), strict=True)
    return [
        name for name, *own in columns if {type(value(text)) for text in own if text} <= {float}
    ]


def test_the_included_records_are_whole(shared_home, report, lost):
    stored = shared_home.records("bundle.jsonl")
    included = shared_home.records("reports/paper/records.jsonl")
    assert len(included) == len(stored)
    assert lost([record | {"origin": "bundle"} for record in stored], included) == []
    timed = [r for r in included if (r["kind"], r["status"]) == ("cell", "ok")]
    assert {type(record["source_changed"]) for record in timed} == {bool}


@pytest.mark.parametrize("name", ["cells.csv", "energy.csv", "power.csv"])
def test_a_table_keeps_its_columns_and_figures(report, data, lost, name):
    def read(path):
        header, *body = rows(path)
        return [dict(zip(header, map(value, row), strict=True)) for row in body]

    old, new = read(data / "expected" / name), read(report / name)
    assert len(new) == len(old)
    assert lost(old, new, free=PROSE) == []


def test_the_files_keep_their_names(report, lost_since_release):
    files = [p for p in report.rglob("*.*") if p.suffix in (".csv", ".tex", ".pdf", ".html")]
    names = sorted(path.relative_to(report).as_posix() for path in files if path.stat().st_size)
    assert lost_since_release("report-files", names) == []


def test_the_generated_tables_keep_their_columns_of_numbers(report, lost_since_release):
    tables = sorted((report / "generated" / "tables").glob("*.csv"))
    columns = {path.name: number_columns(path) for path in tables}
    assert lost_since_release("report-number-columns", columns) == []


def test_the_generated_tables_keep_their_other_columns_too(report, data):
    """The exceptions held nothing, or numbers within text, which now have columns of their own."""
    replaced = {"", "Share of total", "95% interval", "Reached", "Files"}
    for name, headers in json.loads(
        (data / "expected" / "report-headers.json").read_bytes()
    ).items():
        kept = {
            re.sub(r" \(s\)$", "", own) for own in rows(report / "generated" / "tables" / name)[0]
        }
        assert {re.sub(r" \(s\)$", "", own) for own in headers} - replaced <= kept, name


def test_the_macros_keep_their_names(report):
    text = (report / "generated" / "latex" / "macros.tex").read_text("utf-8")
    code = re.sub(r"(?m)^%.*", "", text)
    assert {*FIGURES, "kwwhere"} <= set(re.findall(r"\\(\w+)", code))
    assert "tuned-gap/nvidia-h100" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_macros_give_the_same_figures(report, data, tmp_path, lost_since_release):
    claims = list(json.loads((data / "expected" / "macros.json").read_bytes()))
    lines = [r"\documentclass{article}\input{macros}", r"\newwrite\out\immediate\openout\out=texts"]
    lines += [r"\begin{document}\begingroup\let\protect\string"]
    macros = *FIGURES, "kwwhere"
    lines += [rf"\immediate\write\out{{\{m}{{{claim}}}}}" for claim in claims for m in macros]
    (tmp_path / "paper.tex").write_text("\n".join([*lines, r"\endgroup\end{document}"]))
    shutil.copy(report / "generated" / "latex" / "macros.tex", tmp_path)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    subprocess.run(command, cwd=tmp_path, check=True)
    texts = iter((tmp_path / "texts.tex").read_text("utf-8").splitlines())
    found = {claim: {macro: next(texts) for macro in macros} for claim in claims}
    assert lost_since_release("macros", found, free={"kwwhere"}) == []

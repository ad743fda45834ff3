"""Whole runs of small studies, from the study file to the report."""

import json
import re

import pytest
from support import inputs
from support.records import record


def test_a_study_measures_the_cpus_limits_once_and_warns_of_a_cell_beyond_them(checkout):
    claim = "pass\n    def demand(self): return super().demand()._replace(flops=1e15)"
    checkout.plant("boasts", claim)
    checkout.study("numpy, boasts")
    assert "rng boasts f32 n=1,000 on" in checkout.run().partition("\nwarning:")[2]
    limits = {(r["workload"], r["precision"], r["status"]) for r in checkout.bundle("ceiling")}
    assert limits == {("write", "u32", "ok"), ("copy", "u32", "ok"), ("fma", "f32", "ok")}
    honest, boasting = checkout.rows()
    assert (honest["limit"], honest["warnings"]) == ("write bandwidth", "")
    assert "passes the measured f32 rate" in boasting["warnings"]
    checkout.study(sizes="2000")
    assert "ceiling of" not in checkout.run("-n")
    assert re.search(r"(?m)^ceilings +1$", checkout.run("-n", "-R", "ceilings"))


@pytest.mark.slow
def test_a_run_counts_its_cells_and_stores_their_wall_times(checkout):
    checkout.skip_page()
    checkout.drop_ceilings()
    checkout.plant("dies", "os._exit(3)")
    checkout.study("numpy, dies")
    output = checkout.run(expect=1)
    assert re.search(r"^\[1/2, about \d+ s left\] (ok|failed): rng ", output, re.MULTILINE)
    assert re.search(r"^\[2/2\] (ok|failed): rng ", output, re.MULTILINE)
    ok, died = checkout.bundle("cell")
    assert ok["wall_s"] > ok["timing"]["phases_s"]["import"] + ok["timing"]["total_s"]
    assert died["wall_s"] > 0


@pytest.mark.slow
def test_a_file_counts_by_its_content_and_its_name_stays_text(checkout):
    def run_with(name, text):
        inputs.saved(checkout.root / name, text)
        checkout.study("numpy", "40", "life", params=json.dumps({"pattern": name, "steps": 4}))
        checkout.run()
        [cell] = checkout.bundle("cell")
        assert cell["params"]["pattern"]["file"] == name
        return cell["answer"]["population"], len(checkout.records("life*"))

    assert run_with("a.rle", inputs.GLIDER) == (5, 1)
    assert run_with("<b>$(x) {é}.rle", inputs.GLIDER) == (5, 1)
    assert "&lt;b&gt;$(x) {é}.rle" in checkout.page()
    assert "data:image/png" in checkout.page()
    assert str(checkout.root.parent) not in (checkout.root / "reports/t/records.jsonl").read_text()
    assert run_with("a.rle", "2o$2o!") == (4, 2)


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("é $(touch x) `touch x`; 'a' \"b\" *", "é $(touch x) `touch x`; 'a' \"b\" *"),
        ("../<b>{study}", "%2E.%2F%3Cb%3E%7Bstudy%7D"),
    ],
)
@pytest.mark.slow
def test_a_studys_text_stays_text(checkout, name, folder):
    experiment = {"workload": "rng", "backends": "cuda", "sizes": 5}
    study = {"name": name, "devices": "=$(touch x)", "experiments": experiment}
    (checkout.root / "study.yaml").write_text(json.dumps(study))
    checkout.run()
    assert checkout.rows(folder)[0]["device"] == "'=$(touch x)"
    assert "<b>{" not in checkout.page(folder)
    assert not list(checkout.root.rglob("x"))


@pytest.mark.slow
def test_bundles_alone_make_a_report(checkout):
    checkout.keep_one_bundle()
    theirs = [record("cuda"), record("cupy", status="failed", reason="their trouble")]
    (checkout.root / "theirs.jsonl").write_text("\n".join(map(json.dumps, theirs)))
    (checkout.root / "study.yaml").write_text("name: t\ninclude: [theirs.jsonl, reference]")
    checkout.run("--config", "name=renamed")
    assert {row["origin"] for row in checkout.rows("renamed")} > {"theirs"}
    assert "measured elsewhere: theirs" in checkout.page("renamed")


@pytest.mark.slow
def test_what_a_cpu_cannot_give_is_missing_with_the_reason(checkout):
    checkout.study(energy="[2000]", profilers="{nsys: 1000}")
    output = checkout.run()
    assert "warning: no energy on" in output
    assert "nsys profiles CUDA, and this backend runs on the CPU" in output
    unasked, asked = checkout.rows()
    assert (asked["n"], asked["status"], asked["joules_per_unit"]) == ("2000", "ok", "")
    assert (unasked["energy_reason"], asked["energy_reason"][:8]) == ("", "no meter")
    assert [row["status"] for row in checkout.rows(table="energy.csv")] == ["skipped"]
    assert "no meter" in checkout.page()
    checkout.study()
    checkout.run()
    assert not (checkout.root / "reports/t/energy.csv").exists()

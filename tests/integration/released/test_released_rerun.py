"""Another run in a results folder that the release wrote."""

import pandas as pd
import pytest
import yaml

pytestmark = pytest.mark.slow

REPORT = "folder/reports/kept/records.jsonl"
STORED = "folder/results/records/*.json", "folder/results/history/**/*.jsonl"
VARYING = {
    *("timing", "usage", "conditions", "provenance", "measured_at", "wall_s", "device", "answer"),
    *("source_hash", "environment_hash", "version", "note", "png"),
}


@pytest.fixture(scope="module")
def before(shared_home):
    return {"files": shared_home.contents(*STORED), "records": shared_home.records(REPORT)}


@pytest.fixture(scope="module")
def after(shared_home, before):
    """The folder's study has run, with one more cell that is wrong and one that never ends."""
    path = shared_home.root / "folder" / "study.yaml"
    study = yaml.safe_load(path.read_text())
    study["plugins"] = [study["plugins"], "../plugins/digits"]
    study["experiments"] += [
        {"workload": "digits", "backends": "wrong", "sizes": 10},
        {"workload": "digits", "backends": "endless", "sizes": 10, "timeout_s": 1},
    ]
    path.write_text(yaml.safe_dump(study))
    shared_home.run("run study.yaml", cwd="folder", status=1)
    return shared_home


def test_the_stored_records_and_history_stay_as_they_were(before, after):
    now = after.contents(*STORED)
    assert [path for path, content in before["files"].items() if now.get(path) != content] == []
    assert len(now) > len(before["files"])


def test_the_report_has_every_cell(after):
    table = pd.read_csv(after.root / "folder/reports/kept/cells.csv")
    assert sorted(table[["workload", "backend", "status"]].itertuples(index=False)) == [
        ("digits", "endless", "timeout"),
        ("digits", "wrong", "wrong"),
        ("life", "numpy", "ok"),
        ("smoothing", "loop", "ok"),
        ("smoothing", "numpy", "ok"),
    ]
    assert (after.root / "folder/reports/kept/index.html").is_file()


def portable(record):
    """Without the names of files and packages, and the values that another run may lack."""
    timing = record["timing"] | {"interval_s": None, "warm_total_s": None}
    provenance = record["provenance"] | {"sources": {}, "versions": {}}
    return record | {"timing": timing, "provenance": provenance}


def test_new_records_have_the_released_fields(before, after, lost):
    old = [portable(record) for record in before["records"] if record["kind"] == "cell"]
    assert len(old) == 3
    assert lost(old, after.records(REPORT), free=VARYING) == []

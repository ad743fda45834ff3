"""A results folder and a bundle that the release wrote still open, and lose nothing."""

import json
import shutil

import pandas as pd
import pytest

import kernelwatt

REPORT = "folder/reports/kept/records.jsonl"
RECORDS = "folder/results/records/*.json"
HISTORY = "folder/results/history/**/*.jsonl"


def figures(records):
    return {(r["backend"], r["measured_at"], r["timing"]["kernel_s"]) for r in records}


@pytest.mark.parametrize("pattern", ["bundle.jsonl", REPORT, HISTORY])
def test_load_gives_every_cell_whole(released, lost, pattern):
    stored = [record for record in released.records(pattern) if record["kind"] == "cell"]
    frames = map(kernelwatt.load, released.root.glob(pattern))
    loaded = json.loads(json.dumps([record for frame in frames for record in frame["record"]]))
    assert len(loaded) == len(stored) > 0
    assert lost(stored, loaded) == []


def test_load_keeps_its_columns_and_their_types(data, lost_since_release):
    frame = kernelwatt.load(path=str(data / "bundle.jsonl"))
    assert lost_since_release("load", {name: frame[name].dtype.kind for name in frame}) == []


def test_load_gives_the_figures_of_the_released_table(data):
    table = pd.read_csv(data / "folder/reports/kept/cells.csv").select_dtypes("number")
    loaded = kernelwatt.load(data / REPORT)[list(table.dropna(axis=1, how="all"))]
    pd.testing.assert_frame_equal(
        loaded.astype(float), table[list(loaded)].astype(float), rtol=1e-9, atol=0
    )


def test_load_raises_bad_input_for_a_damaged_bundle(data):
    with pytest.raises(kernelwatt.BadInput):
        kernelwatt.load(data / "folder" / "weights.txt")


@pytest.mark.parametrize("study", ["study.yaml", "kept"])
def test_compare_finds_the_previous_run(released, lost_since_release, study):
    found = released.json(f"compare --previous {study} --threshold 200%", cwd="folder")
    assert lost_since_release("compare-previous", found, free={"changes"}) == []


def test_status_reads_the_folder(released):
    found = released.json("status .", cwd="folder")
    cells = {(c["workload"], c["backend"]): c for c in found["cells"] if c["kind"] == "cell"}
    assert found["study"] == "kept"
    assert set(cells) == {("smoothing", "loop"), ("smoothing", "numpy"), ("life", "numpy")}
    assert {cell["state"] for cell in cells.values()} <= {"current", "stale"}


def test_clean_removes_only_what_the_last_run_did_not_use(released, lost_since_release):
    before = released.contents(RECORDS, HISTORY)
    listed = released.json("clean", cwd="folder")
    assert lost_since_release("clean", listed) == []
    assert released.contents(RECORDS, HISTORY) == before

    released.run("clean --delete", cwd="folder")
    assert len(listed["records"]) == 1
    del before[released.root / "folder" / listed["records"][0]]
    assert released.contents(RECORDS, HISTORY) == before


def test_clean_saves_the_figures_that_no_bundle_holds(released):
    before = figures(released.records(RECORDS))
    shutil.rmtree(released.root / "folder/results/history")
    found = released.json("clean --delete", cwd="folder")
    saved = figures(released.records(f"folder/{found['saved_to']}"))
    assert found["deleted"] is True
    assert saved == before - figures(released.records(RECORDS)) != set()

"""The dated bundles that keep a study's earlier runs."""

from support.records import record

from kernelwatt.records import bundle, history


def at(day, backend):
    return record(backend, measured_at=f"2026-01-0{day}T10:00:00.000+00:00")


def test_bundles_that_end_at_the_same_time_are_both_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs = [[at(1, "a"), at(3, "b")], [at(2, "a"), at(3, "b")]]
    paths = [history.save("t", own) for own in runs * 2]
    assert paths[:2] == paths[2:]
    assert list(map(bundle.read, paths[:2])) == runs


def test_a_run_that_was_cut_short_is_not_the_previous_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    whole, resumed = [at(1, "a"), at(2, "b")], [at(3, "a"), at(4, "b")]
    history.save("t", [resumed[0], record("b", status="failed")])
    assert history.previous_bundle("t", resumed).name == "2026-01-03T100000.000Z-partial.jsonl"
    history.save("t", [*whole, record("c", origin="elsewhere")])
    history.save("t", resumed)
    assert bundle.read(history.previous_bundle("t", resumed)) == whole
    assert bundle.read(history.previous_bundle("t", whole)) == resumed  # after a revert
    forced = [at(5, "a"), resumed[1]]
    history.save("t", forced, is_cut_short=True)
    history.save_as_shown("t", forced)
    assert bundle.read(history.previous_bundle("t", [at(6, "a"), at(7, "b")])) == resumed

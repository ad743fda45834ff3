"""A study's labels, and the speed-ups over its baseline."""

import re

import pytest
from support.records import doubted, loop, metered, record
from support.reports import page, report, svgs, table, words

CPU = {"device": "Host", "device_kind": "cpu"}


def speed_ups(records, baseline="numpy"):
    return table(report(records, baseline=baseline)[1], "baseline")


def macro(files, name, key):
    found = re.search(rf"kw:{name}:{key}\\endcsname{{(.*)}}", files["latex/macros.tex"])
    return found and found[1]


def test_each_cell_is_set_against_the_baseline_at_its_own_size():
    records = [record("numpy", n, n=n, **CPU) for n in (10, 100)]
    records += [record("cuda", 2, n=n) for n in (10, 100, 1000)]
    _, files = report(records, baseline="numpy")
    found = [(row["Backend"], row["n"], row["Speed-up"]) for row in table(files, "baseline")]
    assert found == [
        ("cuda", "100", "50"),
        ("numpy", "100", "1"),
        ("cuda", "10", "5"),
        ("numpy", "10", "1"),
    ]
    first, second = table(files, "baseline")[:2]
    assert float(first["Speed-up, 95% low"]) == pytest.approx(50 / 1.104, rel=0.01)  # 5% on the CPU
    assert second["Speed-up, 95% low"] == ""
    plotted = [row["y"] for row in table(files, "baseline", "figures") if row["Series"] == "cuda"]
    assert plotted == ["5", "50"]
    assert macro(files, "kwspeedup", "rng/cuda") == "50.0"
    assert macro(files, "kwspeedupwhere", "rng/cuda") == "Card against Host, f32, n = 100"
    assert macro(files, "kwspeedup", table(files, "baseline")[2]["Macro key"]) == "5.00"
    assert "Claims" not in words(report(records, baseline="numpy")[0])


def test_each_gpu_has_its_own_baseline_which_is_the_default_variant():
    tuned = {"tunables": {"tile": 8}, "default_tunables": {"tile": 16}}
    records = [record("cuda", 1, **tuned), record("cuda", 4, **tuned | {"tunables": {"tile": 16}})]
    records += [record("cupy", 8), record("cuda", 2, device="B"), record("cupy", 8, device="B")]
    found = {(row["Backend"], row["Device"]): row["Speed-up"] for row in speed_ups(records, "cuda")}
    assert [found["cuda (tile=8)", "Card"], found["cupy", "Card"], found["cupy", "B"]] == [
        "4",
        "0.5",
        "0.25",
    ]


def test_a_tie_is_marked_and_a_gpus_energy_is_not_set_against_a_cpus():
    records = [record("a"), record("b", 1.001), record("numpy", 9, **CPU), metered("a")]
    records += [metered("b", loops={"kernel": loop(4e-9)}), metered("numpy", **CPU)]
    found = {row["Backend"]: row for row in speed_ups(records, "a")}
    assert (found["b"]["Speed-up, note"], found["b"]["In energy"]) == ("tied", "0.25")
    assert (found["numpy"]["Speed-up, note"], found["numpy"]["In energy"]) == ("", "")


@pytest.mark.parametrize("baseline", [doubted("numpy"), record(status="wrong"), record(origin="x")])
def test_an_unranked_wrong_or_included_baseline_gives_an_own_cell_no_speed_up(baseline):
    html, files = report([baseline, record("cuda", 0.5)], baseline="numpy")
    assert "The baseline, numpy, has no ranked time" in html
    assert "/cuda" not in files["latex/macros.tex"]


def test_the_short_key_never_selects_an_included_cell_in_place_of_an_own_one():
    included = [record("numpy", 9, origin="x"), record("cuda", 1, origin="x")]
    assert macro(report(included, baseline="numpy")[1], "kwspeedup", "rng/cuda") == "9.00"
    _, files = report([*included, record("numpy")], baseline="numpy")
    assert macro(files, "kwspeedup", "rng/cuda") is None


def test_backends_whose_names_differ_only_in_punctuation_have_keys_of_their_own():
    records = [record("numpy", 6), record("a b", 3), record("a-b", 2)]
    assert len({row["Macro key"] for row in speed_ups(records)}) == 3


def test_a_label_is_shown_everywhere_but_changes_no_files_name_and_no_backend_in_a_csv():
    records = [
        record(b, s * n, n=n, threads=2) for b, s in (("cuda", 1), ("numpy", 2)) for n in (1, 9)
    ]
    keys = {"labels": {"cuda": "CUDA C <&>", "numpy": "NumPy"}, "baseline": "numpy"}
    html, files = report(records, **keys)
    assert "CUDA C &lt;&amp;&gt; (2 threads) wins, 2.00× ahead of NumPy (2 threads)" in words(html)
    assert "Speed-up over NumPy" in html
    assert "CUDA C <&> (2 threads)" in svgs(page("t", records, **keys))
    [times] = (own for name, own in files.items() if name.startswith("latex/rng"))
    assert r"CUDA C \textless{}\&\textgreater{} (2 threads) &" in times
    first = table(files, "ranking-9")[0]
    assert (first["Backend"], first["Backend, label"]) == (
        "cuda (2 threads)",
        "CUDA C <&> (2 threads)",
    )
    assert files.keys() == report(records, baseline="numpy")[1].keys()


@pytest.mark.parametrize("other_s", [0.99, 1.01])
def test_noise_does_not_move_a_short_key_to_another_problem(other_s):
    times = {1: {"numpy": 8, "cuda": 1}, 2: {"numpy": 2, "cuda": other_s}}
    records = [record(b, s, params={"k": k}) for k, own in times.items() for b, s in own.items()]
    _, files = report(records, baseline="numpy")
    assert macro(files, "kwspeedup", "rng/cuda") == "8.00"
    assert macro(files, "kwspeedupwhere", "rng/cuda") == "Card, f32, n = 1e9, k = 1"
    captions = [own for name, own in files.items() if name.endswith("baseline.tex")]
    assert sorted(re.search(r"over numpy: rng, f32 \(k = (\d)\)", own)[1] for own in captions) == [
        "1",
        "2",
    ]


def test_best_selects_a_backends_fastest_variant_and_says_which():
    records = [record("numpy", 8), record("omp", 4, threads=1), record("omp", 2, threads=2)]
    _, files = report(records, baseline="numpy")
    assert [macro(files, "kwspeedup", f"rng/{key}") for key in ("omp-1-thread", "omp/best")] == [
        "2.00",
        "4.00",
    ]
    assert macro(files, "kwspeedupwhere", "rng/omp/best").endswith("2 threads")

"""`kernelwatt compare`, on made-up and on stored records."""

import json
import lzma

import pytest
from support.paths import DATA, RECORDED
from support.records import CEILING, loop, metered, record, repeated
from support.reports import text
from typer.testing import CliRunner

from kernelwatt import shipped
from kernelwatt.api.errors import BadInput
from kernelwatt.cli.app import app
from kernelwatt.records import bundle

ENERGY, DEVICE, HOST = "joules_per_unit", "peak_device_bytes", "peak_host_bytes"
MIB = 2**20


@pytest.fixture
def compare(tmp_path):
    def run(old, new, *options, catch=False):
        paths = [tmp_path / "old.jsonl", tmp_path / "new.jsonl"]
        for path, records in zip(paths, (old, new), strict=True):
            path.write_bytes(bundle.dump(records))
        arguments = ["compare", *map(str, paths), *options]
        done = CliRunner().invoke(app, arguments, catch_exceptions=catch)
        code = done.exception if isinstance(done.exception, BadInput) else done.exit_code
        return code, json.loads(done.stdout) if "--json" in options else done.stdout

    return run


@pytest.mark.parametrize(
    ("new", "options", "verdict", "status"),
    [
        ({"kernel_s": 1.005}, [], "same", 0),
        ({"kernel_s": 1.025}, [], "unclear", 0),
        ({"kernel_s": 1.025}, ["--threshold", "1 %"], "slower", 1),
        ({"kernel_s": 1.05}, [], "slower", 1),
        ({"kernel_s": 1.05}, ["--threshold", "10"], "slower", 0),
        ({"kernel_s": 0.9}, [], "faster", 0),
        ({"kernel_s": 1.05, "spread": 0.1}, [], "unclear", 0),
        ({"kernel_s": 10, "spread": None}, [], "slower", 1),
    ],
)
def test_verdicts_and_the_exit_status(compare, new, options, verdict, status):
    code, found = compare([record()], [record(**new)], "--json", *options)
    assert (found["cells"][0]["verdict"], code, found["failed"]) == (verdict, status, status)
    assert found["cells"][0]["ratio"] == pytest.approx(new["kernel_s"])


def test_it_lists_what_is_gone_broken_new_and_changed(compare):
    def made(version, digest):
        sources = {"plugin:mine/a.py": digest, "errors.py": "0"}
        provenance = {"versions": {"cupy": version}, "sources": sources}
        return record("a", float(version), provenance=provenance, source_hash=digest)

    old = [made("1", "x"), record("gone"), record("needs_gpu"), record("fixed", status="wrong")]
    skipped = record("needs_gpu", status="skipped", reason="no GPU", device="gpu")
    code, shown = compare(
        old, [made("0.5", "y"), skipped, record("fixed"), record("gone", origin="x")]
    )
    assert code == 0
    assert "No longer ok:\n  rng needs_gpu f32 n=1e9 on gpu: skipped: no GPU" in shown
    assert "Missing from the new bundle:\n  rng gone f32 n=1e9 on Card\n" in shown
    assert "Ok only in the new bundle:\n  rng fixed " in shown
    changes = "mine/a.py changed (1 of 1 cells)\n  cupy went from 1 to 0.5 (1 of 1 cells)\n\n"
    assert f"What changed:\n  {changes}" in shown
    assert "Cells: 1 faster, 1 no longer ok, 1 missing." in shown


def test_a_programs_changed_answer_is_listed(compare):
    old, new = (
        [record("c", 1, provenance={"program": {}}, answer={"sum": total, "mean": mean})]
        for total, mean in ((20, 0.5), (2, 0.500001))
    )
    status, output = compare(old, new)
    assert (status, "its sum was 20, and is now 2" in output) == (0, True)
    assert "its mean" not in output


def test_a_gate_that_measured_nothing_does_not_pass(compare):
    with pytest.raises(BadInput, match=r"was measured in .*: no GPU"):
        compare([record()], [record(status="skipped", reason="no GPU", device="gpu")])
    unfit = record(status="failed", reason="another model", device="h100", measured_at="2026")
    code, found = compare([record()], [unfit], "--json")
    assert (code, found["missing"], found["never_ok"]) == (1, [], [])
    assert found["no_longer_ok"][0]["reason"] == "another model"


def test_what_does_not_fail_the_gate_is_still_reported(compare):
    new = [record(kernel_s=1.2, spread=0.3), record("fresh", status="wrong", reason="a race")]
    code, shown = compare([record()], new)
    assert code == 0
    assert "Ok in neither bundle:\n  rng fresh f32 n=1e9 on Card: wrong: a race" in shown
    assert "Beyond it too, but unclear: 1." in shown


def test_a_bundle_is_given_as_a_file_or_by_its_shipped_name(home):
    name = next(iter(shipped.bundles()))
    assert home.json("compare", name, name)["cells"]
    home.write("reports/t/records.jsonl", "")
    home.write("reports/t/cells.csv", "workload,backend")
    for mistake in ("reports/t", "reports/t/cells.csv"):
        assert "such as reports/t/records.jsonl" in home.command("compare", mistake, name, expect=2)


def test_one_wrong_repeat_costs_a_cell_its_time(compare):
    flaky = [*repeated([1, 1.01]), record(status="wrong", reason="a race", repeat=3)]
    code, found = compare([record()], flaky, "--json")
    assert (code, found["cells"], found["no_longer_ok"][0]["reason"]) == (1, [], "a race")
    assert "nothing to rank" in text(flaky)
    shown = text(repeated([2 / 1.1, 2, 2.2]))
    assert "1 numpy 2 s 1.578 s to 2.534 s 3 in 3 repeats 1.00×" in shown


def test_cells_match_only_if_they_are_the_same_problem(compare):
    def with_file(name, digest):
        return record(params={"mesh": {"file": name, "sha256": digest}})

    assert compare([with_file("a", "1")], [with_file("b", "1")])[0] == 0
    batch = {"name": "batch", "version": 1, "budget_s": 1}
    others = [record(n=5), record(ranks=2), record(precision="f64"), record(protocol=batch)]
    with pytest.raises(BadInput, match="must have the same workload"):
        compare([record(), with_file("a", "1")], [*others, with_file("a", "2")])


def test_devices_are_compared_only_when_asked(compare):
    gpus = [record(device="NVIDIA H100"), record(kernel_s=0.5, device="NVIDIA H200")]
    with pytest.raises(BadInput, match="add --devices 'NVIDIA H100' 'NVIDIA H200'"):
        compare(gpus[:1], gpus[1:])
    assert (
        "H100 to NVIDIA H200  1 s    500 ms  0.500"
        in compare(gpus, gpus, "--devices", "h100", "H200")[1]
    )
    mixed = [record(device="Xeon", device_kind="cpu"), gpus[1]]
    assert "Xeon to NVIDIA H200" in compare(mixed, mixed, "--devices", "cpu", "GPU")[1]
    for word, message in (("NVIDIA", "more than one device"), ("A100", "no device")):
        with pytest.raises(BadInput, match=message):
            compare(gpus, gpus, "--devices", word, "H200")


@pytest.mark.parametrize("threshold", ["0.05", "-1", "five", "2,5", "nan"])
def test_an_ambiguous_or_invalid_threshold_is_refused(compare, threshold):
    with pytest.raises(BadInput, match="--threshold: "):
        compare([record()], [record()], "--threshold", threshold)


def test_a_users_text_stays_text(compare):
    name = "a|b <i>*c*</i> [x](y) @me\n\x1b[2J"
    old, new = [record(device=name)], [record(kernel_s=2, device=name)]
    row = compare(old, new, "--markdown")[1].splitlines()[4]
    assert r"a\|b \<i\>\*c\*\</i\> \[x\](y) \@me ?\[2J" in row
    assert row.replace(r"\|", "").count("|") == 8
    assert "\x1b" not in compare(old, new)[1]


@pytest.mark.parametrize(
    "path",
    [*shipped.bundles().values(), *DATA.glob("*.jsonl")],
    ids=lambda p: p.stem,
)
def test_a_stored_bundle_is_the_same_as_itself(compare, path):
    code, found = compare(bundle.read(path), bundle.read(path), "--json", "--of", "all")
    cells = [cell for metric in found["metrics"].values() for cell in metric["cells"]]
    assert (code, {cell["verdict"] for cell in found["cells"] + cells}) == (0, {"same"})
    assert found["changes"] == found["missing"] == found["no_longer_ok"] == found["added"] == []


def recorded(name):
    packed = RECORDED / f"repeatability-{name}.jsonl.xz"
    return list(map(json.loads, lzma.decompress(packed.read_bytes()).splitlines()))


def test_two_real_runs_of_the_same_code_are_seldom_called_different(compare):
    runs = recorded("first"), recorded("second")

    def metrics(repeats):
        bundles = ([r for r in run if r["repeat"] in repeats] for run in runs)
        return compare(*bundles, "--json")[1]["metrics"]

    for found, count in (([metrics({1, 2, 3})], 50), ([metrics({k}) for k in (1, 2, 3)], 117)):
        for name, allowed in {"kernel_s": 0.02, "total_s": 0.02, DEVICE: 0, HOST: 0}.items():
            verdicts = [cell["verdict"] for own in found for cell in own[name]["cells"]]
            assert len(verdicts) == count
            assert sum(v not in ("same", "unclear") for v in verdicts) <= allowed * count


def test_a_real_slowdown_of_five_percent_is_caught(compare):
    status, found = compare(recorded("first"), recorded("slowed"), "--json")
    assert (status, [cell["regression"] for cell in found["cells"]]) == (1, [True] * 6)


def costing(kernel_s=1e-3, total_s=2e-3, device=100, host=400, compile_s=0.1, **fields):
    """Return a cell with these times, and these peak memories in MiB."""
    usage = {"blocks": None, "threads_per_block": None, "cpu_threads": 1, HOST: int(host * MIB)}
    usage[DEVICE] = None if device is None else device * MIB
    cell = record(kernel_s=kernel_s, usage=usage, **fields)
    cell["timing"] |= {"total_s": total_s, "total_samples_s": [total_s] * 5}
    cell["timing"]["phases_s"]["compile"] = compile_s
    return cell


def using(joules, energy=None, **fields):
    """Return an energy record, with the fields in `energy` added to its measurement."""
    made = metered(loops={"kernel": loop(joules * 1e-9), "total": loop(9e-9)}, **fields)
    made["energy"] |= energy or {}
    return made


CHEAP = [costing(host=87), using(1)]
COSTLY = [costing(1.001e-3, 83e-3, device=200, host=1150), using(2)]


@pytest.mark.parametrize("form", [[], ["--markdown"]])
def test_the_default_gate_passes_but_lists_large_changes_in_other_metrics(compare, form):
    code, shown = compare(CHEAP, COSTLY, *form)
    shown = shown.replace("\N{NO-BREAK SPACE}", " ")
    assert code == 0
    assert "total_s went from 2 ms to 83 ms (41.5×): slower" in shown
    assert "joules_per_unit went from 1 nJ to 2 nJ (2.00×): higher" in shown
    assert "peak_host_bytes went from 91.23 MB to 1.206 GB" in shown
    conclusion = shown.partition("Regressions in kernel_s beyond 3%: none.")[2]
    assert all(f"But {name} rose" in conclusion for name in ("total_s", ENERGY, DEVICE, HOST))
    code, shown = compare(COSTLY, CHEAP, *form)
    assert (code, shown.count(": lower"), "But " in shown) == (0, 3, False)


def test_json_has_every_metric_and_only_the_chosen_ones_fail(compare):
    others = ["total_s", ENERGY, DEVICE, HOST]
    for options, gated in (
        ([], ["kernel_s"]),
        *((["--of", name], [name]) for name in others),
        (["--of", f"{HOST}, total_s", "--of", HOST], ["total_s", HOST]),
        (["--of", "all"], ["kernel_s", *others]),
    ):
        code, found = compare(CHEAP, COSTLY, "--json", *options)
        metrics = found["metrics"]
        assert (found["of"], code, found["failed"]) == (gated, bool(options), bool(options))
        assert [name for name in metrics if metrics[name]["large_changes"]] == others
        regressed = [name for name in metrics if metrics[name]["cells"][0]["regression"]]
        assert regressed == [name for name in gated if name != "kernel_s"]
    assert compare(CHEAP, COSTLY, "--of", f"{ENERGY},{DEVICE}", "--threshold", "150%")[0] == 0
    code, shown = compare([costing()], [costing(1.5e-3)], "--of", HOST)
    assert (code, "But kernel_s rose" in shown) == (0, True)


def test_each_gated_metric_gets_a_table(compare):
    shown = compare(CHEAP, COSTLY, "--of", "all", "--markdown")[1]
    assert shown.count("| cell ") == 5
    assert "**peak_device_bytes**" in shown
    assert (shown.count("slower: REGRESSION"), shown.count("higher: REGRESSION")) == (1, 3)


@pytest.mark.parametrize("of", ["total", "", "kernel_s,,total_s", "KERNEL_S"])
def test_an_unknown_metric_is_refused(compare, of):
    with pytest.raises(BadInput, match=r"--of: unknown metric .* Choose from kernel_s, total_s"):
        compare(CHEAP, CHEAP, "--of", of)


@pytest.mark.parametrize(
    ("metric", "field", "old", "new", "verdict"),
    [
        ("total_s", "total_s", [2e-3], [2.4e-3], "unclear"),
        ("total_s", "total_s", [2e-3, 2.01e-3, 2e-3], [2.4e-3, 2.41e-3, 2.4e-3], "slower"),
        ("total_s", "total_s", [0.08, 0.1, 0.12], [0.16, 0.2, 0.24], "slower"),
        ("total_s", "total_s", [0.05, 0.1, 0.2], [0.1, 0.2, 0.4], "unclear"),
        ("total_s", "total_s", [0.1], [0.2], "slower"),
        (DEVICE, "device", [0], [0], "same"),
        (DEVICE, "device", [0], [2], "unclear"),
        (DEVICE, "device", [2], [4], "unclear"),
        (DEVICE, "device", [2], [6], "higher"),
        (DEVICE, "device", [0], [4], "higher"),
        (DEVICE, "device", [100], [0], "lower"),
        (DEVICE, "device", [4000], [4002], "same"),
        (DEVICE, "device", [10, 30, None], [20, 22, 22], "unclear"),
        (HOST, "host", [400], [450], "unclear"),
        (HOST, "host", [400], [500], "higher"),
        (HOST, "host", [8000], [8500], "higher"),
        (HOST, "host", [400, 401, 400], [600, 400, 401], "same"),
        (HOST, "host", [600, 400, 401], [420, 421, 420], "higher"),
        (HOST, "host", [400, 430, 440], [450, 470, 480], "unclear"),
        (HOST, "host", [0], [0], "same"),
    ],
)
def test_each_metric_has_its_own_uncertainty(compare, metric, field, old, new, verdict):
    old, new = (
        [costing(kernel_s, repeat=k + 1, **{field: value}) for k, value in enumerate(values)]
        for kernel_s, values in ((1e-3, old), (1.001e-3, new))
    )
    code, found = compare(old, new, "--json", "--of", metric)
    json.dumps(found, allow_nan=False)
    assert found["metrics"][metric]["cells"][0]["verdict"] == verdict
    assert code == (verdict in ("slower", "higher"))
    assert verdict in compare(old, new, "--of", metric)[1]


def test_a_long_compilation_may_explain_more_host_memory(compare):
    assert compare([costing()], [costing(host=580, compile_s=18)], "--of", HOST)[0] == 0
    assert compare([costing()], [costing(host=580)], "--of", HOST)[0] == 1


def test_a_higher_idle_power_explains_only_a_little_more_energy(compare):
    def fails(joules, idle_power_w, device="Card"):
        new = [costing(), using(joules, {"idle_power_w": idle_power_w})]
        new = [own | {"device": device} for own in new]
        return compare(CHEAP, new, "--of", ENERGY, "--devices", "Card", device)[0]

    assert (fails(1.06, 120), fails(1.06, 138), fails(1.2, 500)) == (1, 0, 1)
    assert fails(1.06, 138, device="Another") == 1


@pytest.mark.parametrize(
    ("energy", "reason"),
    [
        ([], "in the new bundle, not measured"),
        ([metered(status="skipped", reason="no meter")], "skipped: no meter"),
        ([metered(loops={"total": loop(), "restore": loop()})], "lost in that of restoring"),
        ([using(1, protocol={"name": "polling"})], "in the new bundle, not measured"),
        ([using(2, {"source": "sampled power"})], "went from counter to sampled power"),
        ([using(2, {"covers": "module"})], "went from gpu to module"),
        ([using(0.5, work=2 * 10**9)], "the work of a run went from"),
        ([using(1, provenance={"code": {"a.py": "1"}})], "another version of the code"),
    ],
)
def test_an_energy_that_cannot_be_compared_does_not_pass(compare, energy, reason):
    new = [costing(host=87, provenance={"code": {"a.py": "2"}}), *energy]
    for of in (ENERGY, "all"):
        error, found = compare(CHEAP, new, "--of", of, "--json", catch=True)
        assert "joules_per_unit could be compared in no cell" in str(error)
        assert (found["failed"], found["metrics"][ENERGY]["cells"]) == (True, [])
        assert reason in found["metrics"][ENERGY]["not_compared"][0]["reason"]
    code, shown = compare(CHEAP, new)
    assert (code, reason in shown) == (0, True)


def test_an_older_record_of_a_superchip_covers_its_module(compare):
    def on(device, **energy):
        return [own | {"device": device} for own in (costing(), using(1, energy))]

    older = on("NVIDIA GH200 480GB")
    code, shown = compare(older, on("NVIDIA GH200 480GB", covers="module"), "--of", ENERGY)
    assert (code, "covers the whole module" in shown) == (0, True)
    with pytest.raises(BadInput, match="went from gpu to module"):
        compare(on("NVIDIA H200"), older, "--of", ENERGY, "--devices", "gpu", "gpu")


@pytest.mark.parametrize("device", ["Card", "gpu"])
def test_a_failed_energy_fails_only_a_gate_on_energy(compare, device):
    new = [CHEAP[0], metered(status="timeout", reason="it hung", device=device)]
    code, shown = compare(CHEAP, new, "--of", ENERGY)
    assert (code, "timeout: it hung" in shown) == (1, True)
    code, shown = compare(CHEAP, new)
    assert (code, "But the measurement of joules_per_unit failed in 1 cell." in shown) == (0, True)


def test_cells_without_a_metric_are_counted_and_all_skips_a_metric_that_none_had(compare):
    plain = costing(device=None, backend="plain")
    code, shown = compare([*CHEAP, plain], [*CHEAP, plain], "--of", f"{ENERGY},{DEVICE}")
    assert (code, shown.count("Cells: 1 same, 1 measured in neither.")) == (0, 2)
    code, shown = compare([plain], [plain], "--of", "all")
    assert (code, shown.count("was not compared: the old bundle has none.")) == (0, 2)
    with pytest.raises(BadInput, match="in no cell: in both bundles, not measured"):
        compare([plain], [plain], "--of", f"kernel_s,{DEVICE}")
    slow = costing(2e-3, device=None, backend="plain")
    assert compare([plain], [slow], "--of", f"kernel_s,{DEVICE}")[0] == 1


def test_energy_is_found_if_the_first_repeat_crashed(compare):
    new = [record(status="failed", reason="no node"), costing(repeat=2), using(2)]
    found = compare(CHEAP, new, "--json")[1]
    assert found["metrics"][ENERGY]["large_changes"][0]["ratio"] == pytest.approx(2)


def test_a_shared_gpu_is_a_warning_about_its_memory(compare):
    new = [costing(conditions=[{"other_processes": 1}])]
    assert "shared the GPU with another process" in compare(CHEAP, new, "--of", DEVICE)[1]


DOUBT = "reuses an earlier result"
DOUBTED = [costing(1e-5, 1e-4, device=2, host=40, unranked=[DOUBT]), using(0.01)]


def test_an_unranked_cell_is_better_in_nothing(compare):
    code, found = compare(COSTLY, DOUBTED, "--of", "all", "--json")
    cells = found["cells"] + [metric["cells"][0] for metric in found["metrics"].values()]
    assert (code, {(c["verdict"], *c["new_unranked"]) for c in cells}) == (0, {("unranked", DOUBT)})
    for options in ([], ["--markdown"], ["--of", "all"]):
        shown = compare(COSTLY, DOUBTED, *options)[1]
        assert f"In the new bundle, rng numpy f32 n=1e9 on Card {DOUBT}" in shown
        assert "faster" not in shown
        assert "lower" not in shown


def test_an_honest_result_after_an_unranked_one_is_no_regression(compare):
    code, found = compare(DOUBTED, COSTLY, "--of", "all", "--json")
    verdicts = {metric["cells"][0]["verdict"] for metric in found["metrics"].values()}
    assert (code, verdicts) == (0, {"corrected"})
    shown = compare(DOUBTED, COSTLY)[1]
    assert f"In the old bundle, rng numpy f32 n=1e9 on Card {DOUBT}" in shown
    assert "But " not in shown


def test_a_doubted_energy_is_not_lower_even_if_the_time_is_ranked(compare):
    shown = compare(COSTLY, [CHEAP[0], using(1, unranked=[DOUBT])], "--of", f"total_s,{ENERGY}")[1]
    assert f"{DOUBT} (seen while its energy was measured)" in shown
    assert "Cells: 1 faster. Regressions in total_s" in shown
    assert "Cells: 1 unranked. Regressions in joules_per_unit" in shown


def test_being_unranked_excuses_no_slowdown(compare):
    slower = [costing(2e-3, unranked=[DOUBT])]
    assert (compare(CHEAP, slower)[0], compare(DOUBTED, slower)[0]) == (1, 1)


def test_a_time_that_beats_a_ceiling_is_unranked_across_devices_too(compare):
    both = [record(), record(kernel_s=1e-3, device="B"), record("w", 0.5, device="B", **CEILING)]
    code, shown = compare(both, both, "--devices", "Card", "B")
    assert (code, "Cells: 1 unranked." in shown, "beats the hardware" in shown) == (0, True, True)

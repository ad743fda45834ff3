"""`kernelwatt compare`, on made-up and on stored records."""

import json
import lzma

import pytest
from support.paths import DATA, RECORDED
from support.records import record, repeated, text
from typer.testing import CliRunner

from kernelwatt import shipped
from kernelwatt.api.errors import BadInput
from kernelwatt.cli.app import app
from kernelwatt.records import bundle


@pytest.fixture
def compare(tmp_path):
    def run(old, new, *options):
        paths = [tmp_path / "old.jsonl", tmp_path / "new.jsonl"]
        for path, records in zip(paths, (old, new), strict=True):
            path.write_bytes(bundle.dump(records))
        arguments = ["compare", *map(str, paths), *options]
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        return done.exit_code, json.loads(done.stdout) if "--json" in options else done.stdout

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
    assert "1 numpy Card 2 s 1.578 s to 2.534 s 3 1.00" in text(repeated([2 / 1.1, 2, 2.2]))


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
    code, found = compare(bundle.read(path), bundle.read(path), "--json")
    assert (code, {cell["verdict"] for cell in found["cells"]}) == (0, {"same"})
    assert found["changes"] == found["missing"] == found["no_longer_ok"] == found["added"] == []


def recorded(name):
    packed = RECORDED / f"repeatability-{name}.jsonl.xz"
    return list(map(json.loads, lzma.decompress(packed.read_bytes()).splitlines()))


def test_two_real_runs_of_the_same_code_are_seldom_called_different(compare):
    def verdicts(repeats):
        bundles = (
            [r for r in recorded(run) if r["repeat"] in repeats] for run in ("first", "second")
        )
        return [cell["verdict"] for cell in compare(*bundles, "--json")[1]["cells"]]

    for found, count in (
        (verdicts({1, 2, 3}), 50),
        (verdicts({1}) + verdicts({2}) + verdicts({3}), 117),
    ):
        assert len(found) == count
        assert found.count("slower") + found.count("faster") <= 0.02 * count


def test_a_real_slowdown_of_five_percent_is_caught(compare):
    status, found = compare(recorded("first"), recorded("slowed"), "--json")
    assert (status, [cell["regression"] for cell in found["cells"]]) == (1, [True] * 6)

"""The commands, their flags, their JSON and their exit statuses."""

import json
import re
import tomllib
from importlib.util import find_spec
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[3]
COMMANDS = "run", "solve", "compare", "status", "clean", "read-profile", "list", "new", "doctor"


def flags_in(text):
    """Those on the lines of a help text that start with one."""
    lines = re.findall(r"^[^\w\n]*-[a-z].*", text, re.MULTILINE)
    return sorted(set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(lines))))


def test_every_command_keeps_its_flags(released, lost_since_release):
    flags = {command: flags_in(released.run(f"{command} --help")) for command in ("", *COMMANDS)}
    assert lost_since_release("flags", flags) == []


def test_the_console_script_prints_the_version(released):
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
    module, function = project["scripts"]["kernelwatt"].split(":")
    (released.root / "script.py").write_text(f"import {module}\n{module}.{function}()\n")
    assert re.match(r"kernelwatt \d+\.\d+", released.run("--version", module="script"))


def test_list_keeps_the_shipped_names_and_the_plugins(released, lost_since_release):
    plugins = "plugins/cups", "plugins/digits", "plugins/shipped", "folder/smoothing"
    listed = released.json("list" + "".join(f" --plugin {plugin}" for plugin in plugins))
    assert lost_since_release("list", listed, free={"summary", "note", "meaning"}) == []


def test_doctor_keeps_its_json(released, lost_since_release):
    findings = released.json("doctor")
    assert {finding["ok"] for finding in findings} == {True, False}
    for finding in findings:
        assert lost_since_release("doctor", [finding], exact=False) == []


@pytest.mark.parametrize("profile", ["nsys-stats", "ncu-raw"])
def test_read_profile_keeps_its_json(released, lost_since_release, profile):
    summary = released.json(f"read-profile profiles/{profile}.csv")
    assert lost_since_release(f"read-profile-{profile}", summary) == []


@pytest.fixture
def two_bundles(released):
    """old.jsonl and new.jsonl, with a cell for each list that `compare` prints."""
    cells = [cell for cell in released.records("bundle.jsonl") if cell["workload"] == "sort"]
    same, fast, breaks, missing, added, never = cells

    def failed(cell):
        kept = {key: value for key, value in cell.items() if key != "timing"}
        return kept | {"status": "failed", "reason": "it crashed"}

    timing = {key: 2 * fast["timing"][key] for key in ("kernel_s", "total_s")}
    timing |= {key: [2 * s for s in fast["timing"][key]] for key in ("samples_s", "interval_s")}
    slow = fast | {"timing": fast["timing"] | timing, "measured_at": "2030-01-01T00:00:00+00:00"}
    slow["provenance"] = fast["provenance"] | {"versions": {"driver": "1"}}
    bundles = {
        "old": [same, fast, breaks, missing, failed(never)],
        "new": [same, slow, failed(breaks), added, failed(never)],
        "slow": [slow],
    }
    for name, records in bundles.items():
        lines = [f"{json.dumps(record)}\n" for record in records]
        (released.root / f"{name}.jsonl").write_text("".join(lines))


@pytest.mark.usefixtures("two_bundles")
def test_compare_keeps_its_json(released, lost_since_release):
    found = released.json("compare old.jsonl new.jsonl", status=1)
    assert all(found.values())
    assert lost_since_release("compare", found, free={"changes"}) == []


@pytest.mark.usefixtures("two_bundles")
def test_compare_takes_a_threshold_and_prints_markdown(released):
    table = released.run("compare old.jsonl slow.jsonl --threshold 150% --markdown", status=0)
    assert re.search(r"^\|[-:| ]+\|$", table, re.MULTILINE)


def test_compare_matches_two_devices(released, lost_since_release):
    found = released.json("compare bundle.jsonl bundle.jsonl --devices H100 H200 --threshold 50")
    assert lost_since_release("compare-devices", {"cells": found["cells"]}) == []


def test_compare_takes_a_shipped_bundle_by_its_name(released):
    cells = released.json("compare speed-h100 speed-h100")["cells"]
    assert {cell["verdict"] for cell in cells} == {"same"}


def test_new_writes_a_plugin_with_the_frameworks_asked_for(released):
    released.run("new mugs --with torch,triton --with jax")
    backends = released.json("list --plugin mugs")["workloads"]["mugs"]["backends"]
    assert {"numpy", "torch", "triton", "jax"} <= set(backends)
    assert (released.root / "mugs" / "study.yaml").is_file()


@pytest.mark.skipif(not find_spec("mpi4py"), reason="needs mpi4py")
def test_the_launcher_variable_starts_the_ranks(released):
    released.add_program("launch", 'echo "$1" > "$0.arguments"; exit 1')
    line = "solve digits --plugin plugins/digits --backend ranks -n 10 --ranks 3"
    found = released.json(line, status=1, KERNELWATT_LAUNCHER="launch --tasks={ranks}")
    assert found["status"] == "failed"
    assert (released.bin / "launch.arguments").read_text() == "--tasks=3\n"


@pytest.mark.parametrize(
    "line",
    [
        "run studies/site.yaml",
        "solve rng --backend unknown -n 10",
        "compare bundle.jsonl folder/reports/kept/records.jsonl",
        "read-profile folder/weights.txt",
    ],
)
def test_bad_input_exits_with_2(released, line):
    released.run(line, status=2)

import json
import os
import subprocess
import sys
import zipfile

import pytest
from support.records import record

from kernelwatt.cli.run import split

SLAB = ("solve", "slab", "--backend", "numpy", "-n", "1e5")


def kernelwatt(checkout, *arguments, expect=0):
    return checkout.run(*arguments, expect=expect, module="kernelwatt")


def test_solve_prints_a_checked_answer_and_leaves_no_record(checkout):
    options = "--precision", "float64", "--set", "layers=1", "--set", "Opacity=2"
    reply = json.loads(kernelwatt(checkout, *SLAB, *options, "--json"))
    assert list(reply) == ["status", "answer"]
    assert (reply["status"], reply["answer"]["draws"]) == ("ok", 10**5)
    assert reply["answer"]["transmitted"] == pytest.approx(0.1353, abs=0.006)
    assert "mean_depth" in kernelwatt(checkout, *SLAB)
    assert not checkout.records()


def test_solve_exits_1_on_a_wrong_answer_and_0_on_a_skip(checkout):
    checkout.plant("halves", "self.values /= 2")
    command = "solve", "rng", "-n", "1000", "--json", "--backend"
    assert json.loads(kernelwatt(checkout, *command, "halves", expect=1))["status"] == "wrong"
    skipped = json.loads(kernelwatt(checkout, *command, "cuda"))
    assert (skipped["status"], skipped["reason"][:6]) == ("skipped", "no GPU")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("solve", "slap", *SLAB[2:]), "did you mean 'slab'?"),
        ((*SLAB[:-1], "0"), "not a size"),
        ((*SLAB, "--set", "layers"), "KEY=VALUE"),
        ((*SLAB, "--set", "seed=1", "--set", "seed=2"), "set twice"),
        ((*SLAB, "--ranks", "2"), "one process"),
        (("run", "sped"), "did you mean 'speed'?"),
        (("run", "--sdm", "env-modules"), "modules go in config/site.yaml"),
    ],
)
def test_bad_input_exits_2(checkout, arguments, message):
    output = kernelwatt(checkout, *arguments, expect=2)
    assert message in output
    assert "Traceback" not in output


def test_a_bad_study_gives_one_message_before_any_job(checkout):
    checkout.study("numpy, numpi")
    for output in (checkout.run(expect=2), kernelwatt(checkout, "run", "study.yaml", expect=2)):
        assert output.count("study.yaml:6:23: experiments[0].backends[1]: unknown") == 1
        assert "Traceback" not in output
    assert not (checkout.root / "results/runs").exists()


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("é $(touch x) `touch x`; 'a' \"b\" *", "é $(touch x) `touch x`; 'a' \"b\" *"),
        ("../<b>{study}", "%2E.%2F%3Cb%3E%7Bstudy%7D"),
    ],
)
def test_a_studys_text_stays_text(checkout, name, folder):
    experiment = {"workload": "rng", "backends": "cuda", "sizes": 5}
    study = {"name": name, "devices": "=$(touch x)", "experiments": experiment}
    (checkout.root / "study.yaml").write_text(json.dumps(study))
    checkout.run()
    assert checkout.rows(folder)[0]["device"] == "'=$(touch x)"
    assert "<b>{" not in checkout.page(folder)
    assert not list(checkout.root.rglob("x"))


def test_bundles_alone_make_a_report(checkout):
    theirs = [record("cuda"), record("cupy", status="failed", reason="their trouble")]
    (checkout.root / "theirs.jsonl").write_text("\n".join(map(json.dumps, theirs)))
    (checkout.root / "study.yaml").write_text("name: t\ninclude: [theirs.jsonl, reference]")
    checkout.run("--config", "name=renamed")
    assert {row["origin"] for row in checkout.rows("renamed")} > {"theirs"}
    assert "measured elsewhere: theirs" in checkout.page("renamed")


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


def test_list_and_doctor(checkout):
    checkout.plant("added", "pass")
    assert "added" in kernelwatt(checkout, "list")
    listed = json.loads(kernelwatt(checkout, "list", "--json"))["workloads"]
    assert listed["slab"]["params"]["layers"]["default"] == 10
    assert "To add GPU" in kernelwatt(checkout, "doctor")
    findings = {f["what"]: f for f in json.loads(kernelwatt(checkout, "doctor", "--json"))}
    assert findings["numpy"]["ok"]
    assert not findings["GPU"]["ok"]


@pytest.mark.parametrize(
    ("arguments", "study"),
    [
        *[("mine -n", "mine"), ("-n a.yaml", "a.yaml"), ("-c 2", None)],
        *[("--configfile a.yaml", None), ("--profile p.yaml speed", "speed")],
    ],
)
def test_run_tells_the_study_from_snakemakes_options(arguments, study):
    assert split(arguments.split()) == (study, [a for a in arguments.split() if a != study])


def test_a_wheel_runs_from_any_folder(checkout, tmp_path):
    checkout.run("build", "-t", "wheel", module="hatchling")
    [wheel] = checkout.root.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    folder = tmp_path / "un été"
    folder.mkdir()
    (folder / "numpy.py").write_text("raise SystemExit('the folder shadows a package')")
    text = "name: t\ninclude: reference\nexperiments: {workload: slab, backends: numpy, sizes: 99}"
    (folder / "étude.yaml").write_text(text, encoding="utf-16")
    run = subprocess.run(
        [sys.executable, "-P", "-m", "kernelwatt", "run", "étude.yaml"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert "Cells: 1 ok" in run.stdout
    assert "Ranking at n = 99" in (folder / "reports/t/index.html").read_text()
    bundle = (folder / "reports/t/records.jsonl").read_text()
    assert str(tmp_path) not in bundle


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        (
            "from kernelwatt.pipeline.driver import *; from kernelwatt.study.study import find;"
            "s = load(documents([find('default')], '')); make_plan(s, expand(s), [], [])",
            {"numba", "cupy", "cuda", "pynvml", "matplotlib", "scipy"},
        ),
        (
            "import kernelwatt.measure.process, kernelwatt.measure.protocol,"
            " kernelwatt.catalog.entries, kernelwatt.workloads.slab.numba_cpu",
            {"pandas", "matplotlib", "snakemake", "pydantic"},
        ),
        ("import kernelwatt.pipeline.steps", {"numpy", "pydantic", "snakemake"}),
    ],
    ids=["planning", "measuring", "supervising"],
)
def test_a_process_imports_only_what_it_needs(checkout, code, unwanted):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.check_output(command, cwd=checkout.root, env=checkout.env, text=True)
    assert unwanted & set(loaded.split()) == set()


def test_an_unknown_runtime_is_named(checkout):
    checkout.plant("odd", "runtime = 'gpu'")
    assert "odd.py: unknown runtime 'gpu'" in checkout.run("doctor", module="kernelwatt", expect=2)

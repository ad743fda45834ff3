"""Repeats, dated bundles, `status` and `clean`."""

import csv
import shutil
from pathlib import Path

import pytest
from support.plugins import BACKEND

from kernelwatt.records import bundle

pytestmark = pytest.mark.slow


def kept(home):
    return sorted(home.root.glob("results/history/t/*.jsonl"))


def test_repeats_are_fresh_processes_in_rounds(home):
    home.squares("repeats: 3", sizes="[10, 20]", energy=10)
    home.write("squares/other.py", BACKEND)
    home.edit(
        "squares/other.py", "class", "import os; print(os.getpid(), file=open('pids', 'a'))\nclass"
    )
    cells = sorted(home.run(), key=lambda cell: cell["measured_at"])
    assert [cell["repeat"] for cell in cells] == [1] * 4 + [2] * 4 + [3] * 4
    assert len(set((home.root / "pids").read_text().split())) == 6
    with (home.root / "reports/t/cells.csv").open() as file:
        rows = [
            row for row in csv.DictReader(file) if (row["backend"], row["n"]) == ("plain", "10")
        ]
    times = sorted(float(row["kernel_s"]) for row in rows)
    assert [row["repeats"] for row in rows] == ["3"] * 3
    assert times[0] <= float(rows[0]["pooled_kernel_s"]) <= times[-1]
    assert (home.root / "reports/t/index.html").read_text().count("in 3 repeats") == 2
    home.edit("t.yaml", "repeats: 3", "repeats: 4")
    assert [cell["repeat"] for cell in home.run()] == [4] * 4
    home.edit("t.yaml", "repeats: 4", "repeats: 0")
    assert "t.yaml:3:10: repeats: '0' is out of range" in home.command("status", "t.yaml", expect=2)


def test_no_run_loses_earlier_records(home):
    home.skip_page()
    home.squares()
    assert "run the study in this folder first" in home.command(
        "compare", "--previous", "t.yaml", expect=2
    )
    first = home.run()
    assert "no earlier run" in home.command("compare", "--previous", "t.yaml", expect=2)
    assert home.run() == []
    assert len(kept(home)) == 1

    shutil.rmtree(home.root / "results/history")  # as an earlier release left the folder
    second = home.run("-R", "measure")
    assert [[r for r in bundle.read(path) if r["kind"] == "cell"] for path in kept(home)] == [
        first,
        second,
    ]
    compared = home.json("compare", "--previous", "t", "--threshold", "1e6", "--of", "all")
    assert compared["of"] == ["kernel_s", "total_s", "peak_host_bytes"]
    memory = compared["metrics"]["peak_host_bytes"]["cells"][0]
    assert memory["old"] == first[0]["usage"]["peak_host_bytes"]
    found = compared["cells"][0]
    assert found["interval"]
    assert f"{found['old_s']:.6g}" == f"{first[0]['timing']['kernel_s']:.6g}"

    home.edit("squares/plain.py", "2.0", "3.0")
    home.run(expect=1)
    assert "No longer ok:" in home.command("compare", "--previous", "t.yaml", expect=1)
    assert home.stale()["plain"][0].startswith("its last try ended wrong: 998 of")
    assert len(kept(home)) == 3
    home.run(expect=1)
    assert "No longer ok:" in home.command("compare", "--previous", "t.yaml", expect=1)


def test_the_previous_run_is_what_the_report_showed(home):
    home.skip_page()
    home.squares()
    [first] = home.run()
    for old, new in (("2.0", "2"), ("** 2", "** 2.0"), ("2.0", "+2")):  # the second is a revert
        home.edit("squares/plain.py", old, new)
        home.run()
    found = home.json("compare", "--previous", "t", "--threshold", "1e6")
    assert first in bundle.read(home.root / found["old"])
    assert len(kept(home)) == 3


def test_status_gives_each_cause_and_writes_nothing(home):
    home.skip_page()
    home.write("bodies.csv", "mass,x,y,z,vx,vy,vz\n1,0,0,0,0,0,0\n1,1,0,0,0,1,0")
    keys = {"workload": "nbody", "backends": "numpy", "sizes": 2, "params": "{bodies: bodies.csv}"}
    home.study(plugins="", **keys)
    before = sorted(home.root.rglob("*"))
    assert home.stale() == {"numpy": ["it has not been measured"]}
    assert sorted(home.root.rglob("*")) == before
    home.run()
    assert "Cells: 1 current" in home.command("status", "t.yaml")
    [path] = home.root.glob("results/records/nbody-*")
    sound = path.read_text()
    path.write_text(sound[:99])
    assert home.stale()["numpy"][0].startswith("its record is damaged")
    path.write_text(sound)
    home.edit("bodies.csv", "1,1,0", "2,1,0")
    home.study(plugins="", budget_s=0.03, **keys)
    budget = "the protocol's budget_s went from 0.02 to 0.03"
    assert home.stale() == {"numpy": ["bodies.csv changed", budget]}


def test_clean_removes_only_what_no_study_needs(home):
    shutil.rmtree(home.root / "results", ignore_errors=True)  # ceilings that squares does not use
    home.skip_page()
    home.squares(sizes="[10, 20]")
    home.write("other.yaml", (home.root / "t.yaml").read_text().replace("name: t", "name: other"))
    home.run()
    home.command("run", "other.yaml")
    home.edit("t.yaml", "[10, 20]", "30")
    home.run()
    assert "Nothing" in home.command("clean")

    [dropped] = home.root.glob("results/records/squares-plain-f32-20-*")
    [needed] = home.root.glob("results/records/squares-plain-f32-30-*")
    old = "squares-plain-0123456789abcdef"
    unused = [f"results/builds/{old}/cache", f"results/profiles/{dropped.stem}.nsys-rep"]
    bystanders = [f"results/profiles/{needed.stem}.nsys-rep", "results/records/notes.json"]
    bystanders += [f"results/records/{old}.jsonl", "results/builds/mine.so"]
    for name in unused + bystanders:
        home.write(name, "text")
    (home.root / "other.yaml").unlink()
    home.edit("t.yaml", "30", "10")  # its next run needs that one again
    shutil.rmtree(home.root / "results/history")

    before = {path for path in home.root.rglob("*") if path.is_file()}
    listed = home.json("clean")
    assert (listed["records"], listed["builds"], listed["profiles"]) == (
        [str(dropped.relative_to(home.root))],
        [str(Path(unused[0]).parent)],
        unused[1:],
    )
    assert all(path.exists() for path in before)
    assert "results/history/cleaned-" in home.command("clean", "--delete")
    assert {p for p in before if not p.exists()} == {dropped, *(home.root / s for s in unused)}
    [rescue] = home.root.glob("results/history/*.jsonl")
    assert [cell["n"] for cell in bundle.read(rescue)] == [20]
    assert home.run() == home.cells()
    assert home.cells()[0]["measured_at"] < bundle.read(needed)[0]["measured_at"]


def test_a_run_with_config_leaves_the_study_its_records(home):
    shutil.rmtree(home.root / "results", ignore_errors=True)  # ceilings that squares does not use
    home.skip_page()
    home.squares("repeats: 2")
    home.run()
    home.run("--config", "repeats=1")
    assert len(list(home.root.glob("results/records/squares-plain-*"))) == 2
    assert home.json("clean")["records"] == []


def test_clean_keeps_the_records_of_a_broken_study_and_of_an_earlier_release(home):
    home.skip_page()
    home.squares()
    home.run()
    home.edit("squares/problem.py", "import numpy", "import nothing")
    assert not [path for path in home.json("clean")["records"] if "squares" in path]
    shutil.rmtree(home.root / "results/studies")
    assert not [path for path in home.json("clean")["records"] if "squares" in path]
    shutil.rmtree(home.root / "reports")
    assert [path for path in home.json("clean")["records"] if "squares" in path]

"""A record names the bytes that ran, whenever and however a file is edited."""

import io
import os
import py_compile
from pathlib import Path

import pytest
from support.checkout import wait_until

from kernelwatt.catalog.discovery import catalog
from kernelwatt.catalog.plugin import Plugin
from kernelwatt.execution import (
    builder,
    cell_process,
    file_watch,
    inotify,
    node_setup,
    source_guard,
)
from kernelwatt.measure.job import Remote
from kernelwatt.planning import identity
from kernelwatt.planning.cell import Cell
from kernelwatt.planning.jobs import job_for
from kernelwatt.records.schema import Outcome
from kernelwatt.runtimes import devices

OK = Outcome(status="ok", reason="")
FILES = {
    "toy/problem.py": (
        "from kernelwatt import Problem, exactly\n"
        "class P(Problem):\n    unit = 'item'\n    check = exactly(lambda problem: 1)\n"
    ),
    "toy/fast.py": (
        "import PACKAGE\nclass B(Backend):\n    def run(self): return 'data', 'table.txt'\n"
    ),
    "toy/data/times.csv": "",
    "toy/data/k.h": "int x = 1;",
    "shared/table.txt": "1",
    "input.txt": "1",
}


class Toy:
    """A plugin with a data folder, a linked file, an input file and an editable package."""

    def __init__(self, root, package):
        self.root, self.package, self.watches = root, package, []
        for name, text in (FILES | {f"path/{package}.py": "x = 1"}).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text.replace("PACKAGE", package))
        (root / "toy/data/table.txt").symlink_to(root / "shared/table.txt")
        self.header = root / "toy/data/k.h"

    def job(self):
        workload = catalog((Plugin(self.root / "toy"),))["toy"]
        cell = Cell(workload, workload.backends["fast"], workload.problem(1, "f32"), devices.host())
        return job_for(cell, self.root / "builds")

    def run(self, job, *tries):
        """Call each function in place of the cell's process, one for each try that is expected."""
        waiting = list(tries)

        def process():
            waiting.pop(0)()
            return OK

        outcome, self.added = source_guard.run(job, process, io.StringIO())
        assert not waiting
        return outcome["reason"]

    def edit(self, path):
        """Returns a function that undoes the edit, and restores the file's times too."""
        content, times = path.read_bytes(), path.stat()
        path.write_bytes(content + b"\ny = 2")

        def undo():
            path.write_bytes(content)
            os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))

        return undo


@pytest.fixture
def toy(tmp_path, monkeypatch):
    toy = Toy(tmp_path, f"physics_{abs(hash(tmp_path))}")
    monkeypatch.syspath_prepend(tmp_path / "path")

    def watch(*arguments):
        toy.watches.append(file_watch.FileWatch(*arguments))
        return toy.watches[-1]

    monkeypatch.setattr(source_guard, "FileWatch", watch)
    return toy


@pytest.mark.parametrize("which", ["python", "header", "link", "input", "package"])
def test_an_edit_fails_the_cell_even_if_it_is_undone(toy, which):
    path, name = {
        "python": ("toy/fast.py", "toy/fast.py"),
        "header": ("toy/data/k.h", "toy/data/k.h"),
        "link": ("shared/table.txt", "toy/data/table.txt"),
        "input": ("input.txt", "input.txt"),
        "package": (f"path/{toy.package}.py", toy.package),
    }[which]
    job = toy.job()
    job["inputs"] = {"mesh": str(toy.root / "input.txt")}
    digest = job["sources"]["plugin:toy/data/table.txt"]
    job["record"]["params"] = {"mesh": {"file": "input.txt", "sha256": digest}}

    undo = toy.edit(toy.root / path)
    assert toy.run(job) == f"{name} changed during the run"
    undo()
    assert toy.run(job, lambda: None) == ""

    def edit_and_undo():
        Path(job["compile_cache"]).mkdir()
        undo = toy.edit(toy.root / path)
        wait_until(lambda: toy.watches[-1].changed)
        undo()

    assert toy.run(job, edit_and_undo) == f"{name} changed during the run"
    assert not list((toy.root / "builds").iterdir())


def test_a_cell_that_writes_data_in_a_named_folder_passes_but_is_stale(toy):
    job = toy.job()
    for _ in range(2):  # the second cell starts with other bytes than were planned
        assert toy.run(job, lambda: toy.edit(toy.root / "toy/data/times.csv")) == ""
        assert toy.added == {"plugin:toy/data/times.csv": source_guard.MODIFIED}
    record = source_guard.with_added_files(job["record"] | OK, toy.added)
    assert not identity.is_current(record, job["record"])


def test_without_inotify_a_cell_may_still_generate_a_file(toy, monkeypatch):
    monkeypatch.setattr(inotify, "_WANTED", 0)  # the system then refuses every watch

    def generate():
        before = toy.header.stat().st_ctime_ns
        wait_until(lambda: toy.header.touch() or toy.header.stat().st_ctime_ns != before)

    job = toy.job()
    assert toy.run(job, generate, generate) == ""
    assert toy.run(job, lambda: toy.edit(toy.header)) == "toy/data/k.h changed during the run"


def test_an_editable_package_may_build_into_its_own_folder(toy):
    module = toy.root / f"path/{toy.package}.py"
    module.with_suffix("").mkdir()
    module = module.rename(module.with_suffix("") / "__init__.py")
    job, built = toy.job(), module.with_name("fast.so")
    wait_until(lambda: built.touch() or built.stat().st_ctime_ns > module.stat().st_ctime_ns)
    assert toy.run(job, lambda: None) == ""
    toy.edit(module)
    assert toy.run(job) == f"{toy.package} changed during the run"


def test_a_touch_or_a_save_without_a_change_costs_nothing(toy):
    def replace():
        (toy.root / "new").write_bytes(toy.header.read_bytes())
        (toy.root / "new").replace(toy.header)

    job, content = toy.job(), toy.header.read_bytes()
    for action in (toy.header.touch, lambda: toy.header.write_bytes(content), replace):
        assert toy.run(job, action) == ""


def test_a_file_that_the_cell_generates_quickly_is_accepted_in_a_second_try(toy, monkeypatch):
    monkeypatch.setattr(inotify.Inotify, "wait", lambda _: False)  # the thread never gets its turn

    def generate():
        for _ in range(2):
            toy.header.write_text(FILES["toy/data/k.h"])

    assert toy.run(toy.job(), generate, generate) == ""
    assert toy.run(toy.job(), lambda: toy.edit(toy.header)(), lambda: None) == ""


def test_a_write_without_an_event_repeats_the_cell_once(toy, monkeypatch):
    monkeypatch.setattr(inotify.Inotify, "read", lambda _: [])  # as from another NFS client
    monkeypatch.setattr(inotify.Inotify, "wait", lambda _: False)

    def edit_and_undo():
        before = toy.header.stat().st_ctime_ns
        wait_until(lambda: toy.edit(toy.header)() or toy.header.stat().st_ctime_ns != before)

    job = toy.job()
    assert toy.run(job, edit_and_undo, lambda: None) == ""
    assert toy.run(job, edit_and_undo, edit_and_undo) == "toy/data/k.h changed during the run"


def test_a_folder_that_is_swapped_and_put_back_repeats_the_cell(toy):
    def swap():
        (toy.root / "toy/data").rename(toy.root / "away").rename(toy.root / "toy/data")

    assert toy.run(toy.job(), swap, lambda: None) == ""


def test_an_edit_between_two_readings_of_the_planner_fails_the_cell(toy):
    undo = toy.edit(toy.root / "toy/problem.py")
    catalog((Plugin(toy.root / "toy"),))  # imports the problem
    undo()
    assert toy.run(toy.job()) == "toy/problem.py changed during the run"


def test_an_edit_that_only_the_node_saw_fails_the_cell(toy, monkeypatch):
    monkeypatch.chdir(toy.root)
    planned = toy.job()
    planned["sources"]["plugin:toy/data/k.h"] = planned["sources"]["plugin:toy/data/table.txt"]
    remote = Remote(conda="cpu", modules=[], is_queued=False, nodes=1)
    job = node_setup.replan(planned | {"remote": remote}, devices.host())
    toy.header.write_text("1")  # as it was planned
    assert toy.run(job) == "toy/data/k.h changed during the run"


def test_a_build_checks_the_bytes_that_it_compiles(toy, monkeypatch):
    name, library = "plugin:toy/data/k.h", toy.root / "k.so"
    digests, plugin = {name: toy.job()["sources"][name]}, str(toy.root / "toy")
    monkeypatch.setattr(Path, "read_bytes", lambda _: b"edited for a moment")
    output = builder.build({"library": library, "sources": digests, "plugins": [plugin]})
    assert output == "error: toy/data/k.h changed during the run"
    assert not library.exists()


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_killed_run_keeps_its_compile_cache_only_if_nothing_was_edited(toy, is_edited):
    job = toy.job()

    def killed():
        Path(job["compile_cache"]).mkdir()
        if is_edited:
            toy.header.rename(toy.root / "old")
            toy.header.write_text(FILES["toy/data/k.h"])
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        toy.run(job, killed)
    assert toy.run(job, lambda: None) == ""
    assert Path(job["compile_cache"]).exists() != is_edited


def test_bytecode_from_before_the_last_edit_is_removed(toy):
    source = toy.root / f"path/{toy.package}.py"
    bytecode = Path(py_compile.compile(source))
    job = toy.job()
    toy.run(job, lambda: None)
    assert bytecode.exists()
    wait_until(lambda: toy.edit(source)() or source.stat().st_ctime > bytecode.stat().st_mtime)
    toy.run(job, lambda: None)
    assert not bytecode.exists()


def test_a_record_names_a_file_that_was_added_after_planning(toy):
    job = toy.job()
    assert toy.run(job, (toy.root / "toy/data/k.o").touch) == ""
    assert toy.added == {}
    (extra := toy.root / "toy/data/extra.txt").touch()
    assert toy.run(job, extra.unlink) == ""
    record = source_guard.with_added_files(job["record"] | OK, toy.added)
    assert "plugin:toy/data/extra.txt" in record["provenance"]["sources"]
    assert identity.is_current(job["record"] | OK, job["record"])
    assert not identity.is_current(record, job["record"])


def test_cupy_caches_a_plugins_kernels_under_the_name_of_its_headers(toy, monkeypatch):
    monkeypatch.setenv("CUPY_CACHE_DIR", "mine")
    variables = cell_process.environment_for(job := toy.job())
    assert Path(variables["CUPY_CACHE_DIR"]).parent == Path(job["compile_cache"])

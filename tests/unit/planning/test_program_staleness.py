"""What a program's record says, and which changes measure it again."""

import json
import os
import shutil
from copy import deepcopy
from pathlib import Path

import pytest
from support.studies_of_programs import cells, jobs, load, study_text, write

from kernelwatt.analysis.line_count import lines_of_code
from kernelwatt.catalog.programs.tools import BUILD_VARIABLES
from kernelwatt.planning import manifest, provenance
from kernelwatt.planning.expansion import expand
from kernelwatt.planning.jobs import job_for
from kernelwatt.planning.listings import listings
from kernelwatt.planning.staleness import cell_states
from kernelwatt.records import store
from kernelwatt.records.kinds import CELL

BACKENDS = {
    "ref": {"sources": "ref", "command": "./run.sh {n}"},
    "a": {"sources": ".", "build": "make F={f}", "command": "./a", "tunables": {"f": [1, 2]}},
    "b": {"command": "installed"},
}


def tool(name, version):
    write(f"../bin/{name}", f"#!/bin/sh\necho {name} {version}\n", 0o755)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "my study").mkdir()
    monkeypatch.chdir(tmp_path / "my study")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    for name in [*filter(BUILD_VARIABLES.fullmatch, os.environ), "LD_LIBRARY_PATH", "LD_PRELOAD"]:
        monkeypatch.delenv(name, raising=False)
    for name in ("make", "clang", "gfortran", "installed", "helper"):
        tool(name, "1.0")
    write(
        "Makefile", "CC = clang\nFC = gfortran\na: a.c\n\t$(CC) a.c -o a\nmade.h:\n\ttouch made.h\n"
    )
    write("a.c", "")
    write("ref/run.sh", "#!/bin/sh\nhelper $1\n", 0o755)


def reasons(backends=BACKENDS, **keys):
    found = cell_states(cells(backends, **{"check": {"reference": "ref"}} | keys))
    return {state.record["backend"]: state.reasons for state in found if state.state != "current"}


def store_all():
    for job in jobs(BACKENDS, check={"reference": "ref"}):
        store.save(job["name"], job["record"] | {"status": "ok"} | TIMING)
    assert reasons() == {}


TIMING = {
    "timing": {"kernel_s": 1, "interval_s": None, "samples_s": [1], "stopped": "count"}
    | {"enqueue_s": None, "total_s": 1, "total_samples_s": [1], "warm_total_s": None}
    | {"phases_s": {}},
    "usage": {"blocks": None, "threads_per_block": None, "cpu_threads": 1}
    | {"peak_device_bytes": None, "peak_host_bytes": None},
}


def changed(name, **keys):
    backends = deepcopy(BACKENDS)
    backends[name] |= keys
    return backends


def test_a_change_in_the_study_measures_only_what_it_affects():
    store_all()
    assert reasons(changed("b", command="installed -x")) == {"b": ["its command changed"]}
    assert reasons(changed("b", env={"A": 1})) == {"b": ["its env changed"]}
    timer = {"pattern": "(a)", "unit": "s"}
    assert reasons(changed("ref", time=timer)) == {"ref": ["its time changed"]}
    assert reasons(changed("a", build="make G={f}")) == {"a": ["its build changed"]}
    assert reasons(changed("a", tunables={"f": [2, 1]})) == {"a": ["its tunables changed"]}
    assert reasons(changed("a", tunables={"f": [1, 3]})) == {}
    assert reasons(changed("ref", command="./run.sh 2"))["b"] == ["its reference changed"]
    for keys in ({"answer": {"v": "(b)"}}, {"check": {"reference": "ref", "rtol": 0.1}}):
        assert reasons(**keys) == {name: ["its check changed"] for name in BACKENDS}
    assert reasons(work="2 * n")["b"] == ["its work changed"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda: write("a.c", "/* a comment */"), {"a": "a.c changed"}),
        (lambda: write("Makefile", "CC = clang\n"), {"a": "Makefile changed"}),
        (lambda: write("data/go.mod", ""), {"a": "data/go.mod is now used"}),
        (lambda: write(os.fsdecode(b"caf\xe9.h"), ""), {"a": "caf\\xe9.h is now used"}),
        (lambda: write("data/in.log", ""), {"a": "data/in.log is now used"}),
        (lambda: Path("a.c").chmod(0o755), {"a": "its file modes changed"}),
        (lambda: tool("clang", "2.0"), {"a": "clang went from clang 1.0"}),
        (lambda: tool("installed", "2.0"), {"b": "installed went from sha256"}),
        (lambda: tool("helper", "2.0"), dict.fromkeys(BACKENDS, "helper ")),
        (lambda: write("ref/table", ""), {"ref": "table is", "a": "its ref", "b": "its ref"}),
        (lambda: tool("gfortran", "2.0"), {}),  # no source is Fortran
        (lambda: os.utime("a.c"), {}),
        (lambda: write("a.o", "\x7fELF"), {}),
        (lambda: write("made.h", "stale"), {}),
        (lambda: [write(name, "") for name in ("a.c~", "run.log", ".git/x", "reports/t/x")], {}),
        (lambda: write("other.yaml", "name: u\nextends: t.yaml"), {}),
    ],
)
def test_a_change_on_the_disk_measures_only_what_it_affects(change, expected):
    store_all()
    change()
    found = reasons()
    assert found.keys() == expected.keys()
    assert all(found[name][0].startswith(start) for name, start in expected.items()), found


def test_the_user_s_compiler_flags_count_and_are_recorded(monkeypatch):
    store_all()
    monkeypatch.setenv("CFLAGS", "-Ofast")
    assert reasons() == {"a": ["flags went from none to CFLAGS=-Ofast"]}
    monkeypatch.setenv("LD_LIBRARY_PATH", "blas")
    assert reasons()["b"] == ["flags went from none to LD_LIBRARY_PATH=blas"]


def test_a_script_with_the_name_of_a_phony_target_is_a_source():
    write("Makefile", ".PHONY: all run\nrun:\n\t./run\n")
    write("run", "#!/bin/sh\n", 0o755)
    [job] = jobs({"a": BACKENDS["a"]})
    assert "run" in job["record"]["provenance"]["sources"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.f90", "! a\n!$omp do\n\nx = 'a' // 'b'\n"),
        ("src/Makefile", "# a\na: /*.c\n\tcc */a.c\n"),
    ],
)
def test_lines_of_code_leave_out_the_comments_of_other_languages(name, text):
    assert lines_of_code(name, text) == 2


def test_a_file_that_a_command_writes_is_not_taken_for_a_program(tmp_path):
    write(log := tmp_path / "go", "")
    tool("sh", "1.0")
    [job] = jobs({"a": {"build": f"make {log}", "command": f"sh -c 'helper > $0' {log}"}})
    assert list(job["record"]["provenance"]["versions"]) == ["helper", "make", "sh"]


def test_an_edited_note_reaches_the_bundle_without_a_measurement():
    store_all()
    job = jobs(changed("b", note="new"), check={"reference": "ref"})[-1]
    [record] = manifest.stored_or_blank([(store.load(job["name"]), job["record"])])
    assert (record["status"], record["note"]) == ("ok", "new")


def test_a_moved_study_stays_current(monkeypatch):
    store_all()
    monkeypatch.chdir(shutil.copytree(".", "../moved"))
    assert reasons() == {}


def test_a_record_has_its_commands_and_versions_but_no_absolute_path(tmp_path):
    command = f"installed '{tmp_path}/x y/in.dat' -I{tmp_path}/include {Path.cwd()}/a.c /a/d"
    write(tmp_path / "x y/in.dat", "")
    backend = BACKENDS["a"] | {
        "command": command.replace(str(Path.cwd()), "."),
        "env": {"D": str(tmp_path)},
    }
    [job] = jobs({"a": backend}, {"threads": 1})
    found = job["record"]["provenance"]
    assert found["program"]["build"] == [["make", "F=1"]]
    assert found["program"]["command"] == [
        "installed",
        ".../in.dat",
        "-I.../include",
        "./a.c",
        "/a/d",
    ]
    assert found["program"]["env"]["OMP_NUM_THREADS"] == "1"
    assert list(found["versions"]) == ["clang", "installed", "make"]
    assert list(found["sources"]) == ["Makefile", "a.c", "ref/run.sh"]
    assert str(tmp_path) not in json.dumps(job["record"])
    assert provenance.without_paths(f"{Path.home()}/x") == "~/x"


def test_a_missing_compiler_skips_its_backend_and_those_that_it_checks():
    backends = {"f": {"build": "ifx a.f90", "command": "./a.out"}, "b": BACKENDS["b"]}
    assert [cell.skip_reason for cell in cells(backends)] == ["found no ifx", ""]
    checked = cells(backends, check={"reference": "f"})[1]
    assert checked.skip_reason == "found no ifx, which the reference f needs"


def test_a_cell_is_not_labelled_with_threads_that_its_env_overrides():
    [cell] = cells({"b": BACKENDS["b"] | {"env": {"OMP_NUM_THREADS": 8}}}, {"threads": 1})
    assert "sets OMP_NUM_THREADS to 8" in cell.skip_reason


def test_the_launcher_is_the_one_beside_the_program_s_mpicc(monkeypatch):
    monkeypatch.delenv("KERNELWATT_LAUNCHER", raising=False)
    for name in ("mpiexec", "mpicc.other", "mpiexec.other"):
        tool(name, "4.0")
    backend = {"build": "mpicc.other a.c", "command": "./a.out", "runtime": "mpi"}
    built, installed = jobs({"a": backend, "b": BACKENDS["b"] | {"runtime": "mpi"}}, {"ranks": 2})
    bin_folder = Path.cwd().with_name("bin")
    assert built["program"]["command"]["launcher"] == [f"{bin_folder}/mpiexec.other", "-n", "2"]
    assert installed["program"]["command"]["launcher"] == [f"{bin_folder}/mpiexec", "-n", "2"]


def test_the_report_lists_each_backend_s_own_code():
    for name in ("src/a.c", "src/b.f90", "src/common.h", "src/input.dat", "src/Makefile"):
        write(name, name)
    loaded = load(study_text({name: {"sources": "src", "command": "installed"} for name in "ab"}))
    records = [job_for(cell)["record"] for cell in expand(loaded) if cell.kind == CELL]
    found = listings(records, loaded)
    assert [found["texts"][name] for name in found["files_of"]["p"]["b"]] == [
        *("src/b.f90", "src/Makefile", "src/common.h")
    ]

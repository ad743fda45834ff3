"""Reading a study's `programs`: commands, placeholders, formulas and mistakes."""

import re
import shlex
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.studies_of_programs import cells, jobs, load, study_text, write

from kernelwatt.api.errors import BadInput
from kernelwatt.catalog.programs import placeholders, work
from kernelwatt.config import commands, program_values

ECHO = {"a": {"command": "echo {n}"}}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def words(job):
    return job["program"]["command"]["words"]


def test_each_value_is_put_in_as_one_argument():
    backend = {
        "command": "echo {n} -s{steps} {Class} '{rate} {id}' {flags} {threads}/{ranks} {{n}}",
        "env": {"KIND": "{class}", "Empty": ""},
        "tunables": {"flags": ["-O2 -g", "-O3"]},
    }
    params = {"steps": 10, "class": "A", "rate": 2.0, "id": "007"}
    varied = {
        "sizes": "1e3",
        "threads": 1,
        "params": {"class": "$(x); {n} 'y", "steps": [1e2, 0.5]},
    }
    first, second = jobs({"a": backend}, varied, params=params, work="2 * n^2 * steps")
    assert words(first) == [
        *("echo", "1000", "-s100.0", "$(x); {n} 'y", "2.0 007", "-O2 -g", "1/1", "{n}")
    ]
    assert first["program"]["command"]["env"] == {"KIND": "$(x); {n} 'y", "Empty": ""}
    assert (first["record"]["work"], second["record"]["work"]) == (2 * 10**8, 10**6)
    assert second["record"]["params"] == params | {"class": "$(x); {n} 'y", "steps": 0.5}


def test_the_braces_of_awk_need_no_escapes():
    [job] = jobs({"a": {"command": "awk 'BEGIN {x = {n}; print x} END {{exit}} /a{2}/ {}'"}})
    assert words(job) == ["awk", "BEGIN {x = 1; print x} END {exit} /a{2}/ {}"]


def test_a_record_has_only_a_precision_that_the_study_states():
    assert [cell.problem.precision for cell in cells(ECHO)] == ["native"]
    assert [cell.problem.precision for cell in cells(ECHO, precisions="double")] == ["f64"]
    with pytest.raises(BadInput, match="states no precision"):
        cells(ECHO, {"precisions": "f32"})
    check = {"reference": "a", "rtol": {"f32": 1e-4}}
    both = ECHO | {"b": {"command": "echo {precision}"}}
    found = jobs(both, {"precisions": ["f32", "f64"]}, check=check)
    assert [job["record"]["status"] == "skipped" for job in found] == [True, False] * 2
    assert [(words(job)[1], job["program"]["check"]["rtol"]) for job in found[1::2]] == [
        ("f32", 1e-4),
        ("f64", 0),
    ]


@pytest.mark.parametrize(
    ("backend", "message"),
    [
        ({"command": "echo {stepz}"}, "unknown placeholder 'stepz'"),
        ({"command": "echo {n*n}"}, "holds only one name"),
        ({"command": "echo {n:d}"}, "holds only one name"),
        ({"command": "echo a > b"}, "'>' would not work"),
        ({"command": "echo a | wc"}, "'|' would not work"),
        ({"command": "echo $HOME"}, "'$HOME' would not work"),
        ({"command": "echo 'a"}, "leaves a quote open"),
        ({"command": "A=1 echo"}, "set A under 'env'"),
        ({"command": "mpirun -n 2 true"}, "runtime: mpi"),
        ({"command": "./main"}, "there would be no './main'"),
        ({"command": "./plain.sh", "sources": "src"}, "not executable"),
        ({"command": "true", "build": "cmake . && make"}, "as a list"),
        ({"command": "true", "build": ["cd src", "make"]}, "'cd' would not work"),
        ({"command": "true", "build": "cc *.c"}, "name the files"),
        ({"command": "true", "env": {"PATH": "/x:$PATH"}}, "$PATH would not work"),
        ({"command": "true", "env": {"A B": 1}}, "cannot name a variable"),
        ({"command": "true", "env": {"A": {"n": None}}}, "put it in quotes"),
        ({"command": "true", "sources": "scr"}, "matches 'scr'"),
        ({"command": "true", "sources": ["src/*.sh", "!src"]}, "no source file"),
        ({"command": "true", "time": {"pattern": "(a)"}}, "'unit' is missing"),
        ({"command": "true", "time": {"pattern": "(a)", "unit": "m"}}, "unknown unit"),
        ({"command": "true", "time": {"pattern": "(a", "unit": "s"}}, "not a regular expression"),
        ({"command": "true", "runtime": "gpu"}, "unknown runtime"),
        ({"command": "true", "tunables": {"tile": [1]}}, "nothing uses it"),
        ({"command": "true", "tunables": {"n": [1]}}, "the name n is taken"),
        ({"sources": "src"}, "'command' is missing"),
        ({"build": "make -C /a/b", "command": "true"}, "'-C /a/b' would build in your own folder"),
        ({"build": ["true", "sh -c 'cd /a; make'"], "command": "true"}, "in your own folder"),
    ],
)
def test_a_mistake_in_a_backend_is_named_with_its_place(backend, message):
    write("src/plain.sh", "true")
    place = r"^t\.yaml:1:\d+: programs\.p\.backends\.a\S*: .*"
    with pytest.raises(BadInput, match=place + re.escape(message)):
        load(study_text({"a": backend}))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"check": None}, "'check' is missing: .*reference.*expect.*exit_status"),
        ({"check": "none"}, "reference.*expect.*exit_status"),
        ({"check": {"reference": "a", "expect": {"v": 1}}}, "reference.*expect.*exit_status"),
        ({"check": {"reference": "b"}}, "unknown backend 'b'"),
        ({"check": {"reference": "gpu1"}}, "gpu1 needs a GPU"),
        ({"check": {"reference": "a", "rtol": 1}}, "out of range"),
        ({"check": {"expect": {"w": 1}}}, "unknown part of the answer 'w'"),
        ({"answer": {"v": "(a)", "w": "(b)"}}, "add the value of w"),
        ({"answer": None}, "needs an answer"),
        ({"answer": "(a)"}, "name each part"),
        ({"answer": {"v": "a"}}, "has no group"),
        ({"answer": {"v": "(a)(b)"}}, "has 2 groups"),
        ({"params": {"work": 1}}, "the name work is taken"),
        ({"params": {"../x": 1}}, "cannot name a parameter"),
        ({"params": {"k": [1, 2]}}, "write its default here"),
        ({"params": {"k": "fast"}, "work": "n * k"}, "unknown number 'k'"),
        ({"work": "__import__('os').getpid()"}, "is not a formula"),
        ({"work": "{n} * 2"}, "without braces"),
        ({"work": "n / (n - 1)"}, "with n = 1, .* cannot be computed"),
        ({"work": "9 ^ 9 ^ 9 ^ 9"}, "cannot be computed"),
        ({"work": "n - 1"}, "from 1 to"),
    ],
)
def test_a_mistake_in_a_program_is_named_with_its_place(keys, message):
    with pytest.raises(BadInput, match=rf"^t\.yaml:1:\d+: .*{message}"):
        cells(ECHO | {"gpu1": {"command": "true", "runtime": "cuda"}}, **keys)


@pytest.mark.parametrize("name", ["sort", "copy", "a/b", "a b", "é", "x" * 61])
def test_a_name_that_is_taken_or_unsafe_is_refused(name):
    with pytest.raises(BadInput, match=r"is taken|cannot name a program"):
        load(study_text(ECHO).replace('"p"', f'"{name}"'))


def test_sizes_that_a_command_is_never_told_get_a_warning(caplog):
    cells(ECHO | {"b": {"command": "true"}}, {"sizes": [1, 2]})
    assert [message.split(": ")[-1][:19] for message in caplog.messages] == ["b does not use {n},"]


@pytest.mark.parametrize(
    ("backend", "hints"),
    [
        ({"command": "python p/a.py"}, ["if it is an input, add it to 'sources'"]),
        ({"sources": "p/", "command": "python p/a.py"}, ["write 'a.py'"]),
        ({"sources": "p/a.py", "build": "python a.py", "command": "./b.py"}, ["write 'p/a.py'"]),
        ({"sources": "p", "command": "python ./a.py -o new.txt 0.5"}, []),
    ],
)
def test_a_file_that_the_copy_lacks_or_has_elsewhere_gets_a_hint(backend, hints, caplog):
    write("p/a.py", "")
    load(study_text({"a": backend}))
    assert [message.rpartition(": ")[2] for message in caplog.messages] == hints


@pytest.mark.parametrize(
    ("key", "words", "count"),
    [
        ("command", "python HERE/p/a.py", 1),
        ("build", "cmake -S HERE/p -B build", 1),
        ("build", "cc -IHERE/p a.c -o a", 0),
        ("command", "/bin/cat HERE/p/a.txt HERE", 0),
    ],
)
def test_code_at_an_absolute_path_gets_a_warning(key, words, count, caplog):
    for name in ("a.py", "a.txt", "CMakeLists.txt"):
        write(f"p/{name}", "")
    load(study_text({"a": {"command": "true", key: words.replace("HERE", str(Path.cwd()))}}))
    assert sum("will not be measured" in message for message in caplog.messages) == count


def test_an_extended_study_keeps_its_own_folder_and_takes_claims():
    write("base/src/run.sh", "#!/bin/sh\n", 0o755)
    backends = {name: {"sources": "src", "command": "./run.sh"} for name in ("a", "B-2")}
    write("base/study.yaml", study_text(backends, params={"k": 1, "mode": "x"}))
    claim = "{name: c, workload: p, params: {k: 2}, ratio: [a, b-2], published: 2}"
    loaded = load(f"name: u\nextends: base\nclaims: {claim}")
    sources = loaded.workloads["p"].backends["b_2"].definition["sources"]
    assert (sources["folder"], sources["label"]) == (str(Path("base/src").resolve()), "src/")
    operand = loaded.claims[0]["operands"][1]
    assert (operand["backends"], operand["params"]) == (["b_2"], {"k": 2, "mode": "x"})
    assert operand["precision"] == "native"


@settings(max_examples=60)
@given(st.lists(st.text(st.characters(exclude_characters="\\"), max_size=6), max_size=4))
def test_quoted_words_come_back_as_they_were(arguments):
    assert commands.split(shlex.join(["x", *arguments])) == ["x", *arguments]


@settings(max_examples=60)
@given(st.text("n{}a 1'\"\\|$*^()-/.e,", max_size=12), st.text(max_size=5))
def test_any_text_is_read_or_refused(text, value):
    with suppress(BadInput):
        assert commands.split(text)[0]
    with suppress(BadInput):
        assert work.evaluate(text, {"n": 3}) >= 1
    with suppress(BadInput):
        assert float(str(number := program_values.number(text))) == float(number)
    with suppress(BadInput):
        placeholders.validate(text, ["n"])
        assert placeholders.fill(f"{text} {{n}}", {"n": value}).endswith(f" {value}")


@settings(max_examples=30)
@given(st.integers(1, 2**30), st.integers(1, 1000))
def test_work_is_exact_for_whole_numbers(n, k):
    assert work.evaluate("N^3 * k + max(n, k) // 2", {"n": n, "k": k}) == n**3 * k + max(n, k) // 2

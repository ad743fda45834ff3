"""The source hash follows the code that can change a measurement, and nothing else."""

import hashlib
import shutil
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelwatt.catalog.discovery import catalog, workloads
from kernelwatt.catalog.plugin import Plugin
from kernelwatt.catalog.source_hash import c_code, code_digests, python_code, source_hash
from kernelwatt.planning.cell import Cell
from kernelwatt.planning.jobs import job_for
from kernelwatt.runtimes import devices

PYTHON = b'''"""A module."""
from kernelwatt.api.backend import Backend
class A(Backend):
    x: int = -1_000
    def run(self, a, /, b=None, *c, d=..., **e):
        match {**e, "\\xe9": b"\\0"}:
            case [1.5, *rest] | {"k": None, **rest}:
                return f"{a!r:>{b}} {d=}" f"", lambda: [u"x" for y in c[::2] if not y]
'''
PROBLEM = """
from kernelwatt import Problem, exactly
class P(Problem):
    unit = "item"
    check = exactly(lambda problem: 1)
"""
BACKEND = """
from kernelwatt import Backend
import helper
class B(Backend):
    runtime: str = "cuda"
    outputs = ("y",)
    def run(self):
        self.y = helper.f("table.txt")
"""
FILES = {
    "problem.py": PROBLEM,
    "fast.py": BACKEND,
    "helper.py": 'def f(name):\n    "kernel"\n    return 1\n',
    "fast.cu": '#include "kernelwatt.cuh"\nint x = 1;\n',
    "table.txt": "1 2 # 3\n",
}


@pytest.fixture
def hash_of(tmp_path):
    """Hashes a new copy of a small plugin, in which the given files are replaced."""
    copies = count()

    def hashed(files=()):
        folder = tmp_path / str(next(copies)) / "toy"
        folder.mkdir(parents=True)
        for name, text in (FILES | dict(files)).items():
            (folder / name).write_text(text)
        return source_hash(catalog((Plugin(folder),))["toy"].backends["fast"])

    return hashed


def test_python_code_is_the_same_on_every_python():
    """The digest was taken on Python 3.11, and is the same on 3.12, 3.13 and 3.14."""
    assert hashlib.sha256(python_code(PYTHON)).hexdigest()[:16] == "7d58ad9237229fd6"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("x = 1", "# why\nx = (  1  )  # one\n\n"),
        ("def f(): pass", 'def f():\n    """Nothing."""'),
        ("x = 1000\ny = 'a'", 'x = 1_000\n"""Of x."""\ny = "a"'),
        ("x = 1\r\ny = 2\r\n", "\ufeffx = 1; y = 2"),
        (
            "from kernelwatt.api.problem import Array\nx = 1",
            "from kernelwatt.b import Array\nx = 1",
        ),
    ],
)
def test_python_comments_docstrings_and_layout_do_not_count(first, second):
    assert python_code(first.encode()) == python_code(second.encode())


def test_every_change_to_python_code_counts():
    variants = [
        *("x = 1", "x = 1.0", "x = True", "x = '1'", "x = b'1'", "x = None", "x = ''", "x = []"),
        *("x = [None]", "x = ['']", "x = ()", "y = 1", "x = a - (b - c)", "x = a - b - c"),
        *("if a:\n b\nc", "if a:\n b\n c", "if a:\n b\nelse:\n c", "x = {**a, b: c}"),
        *("x = {b: c, **a}", "x = a[1:]", "x = a[:1]", "x = f'{a}'", "x = f'{a:1}'", "x = 1 +"),
        *("x = '# a'", "x = '# b'", "from kernelwatt import exactly as check", "x = 2 +"),
        *("from kernelwatt import close_to as check", "from kernelwatt.workloads.a import f"),
        "from kernelwatt.workloads.b import f",
    ]
    assert len({python_code(text.encode()) for text in variants}) == len(variants)


def test_a_very_long_expression_is_hashed():
    long_sum = "x = " + " + ".join(["a"] * 900)
    assert python_code(long_sum.encode()) != python_code(f"{long_sum} + a".encode())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("int f(int a,int b);", "// why\nint f(int a /* it's */,\r\n      int b);  // \"end"),
        ("#define N 4\nint x;", "#define   N 4  // four\n\n/* a\n#b */ int x;"),
        ("#define F(x) x + 1\n", "#define F(x) \\\n  x + 1"),
        ("int n = 1'000, m = 2'000;", "int n = 1'000, /* c */ m = 2'000;"),
        ("a = b;", "\ufeffa =/* c */b; // continued \\\n c = d;"),
    ],
)
def test_c_comments_and_layout_do_not_count(first, second):
    assert c_code(first.encode()) == c_code(second.encode())


def test_every_change_to_c_code_counts():
    variants = [
        *("a - -b;", "a--b;", "a b;", "ab;", 'f("// a");', 'f("// b");', 'f("a  b");', 'f("a b");'),
        *("#define F(x) x", "#define F (x) x", "#define A 1\nb", "#define A 1 b", 'f("\\"/*a*/");'),
        *('f("\\"/*b*/");', 'c = \'"\'; f("//a");', 'c = \'"\'; f("//b");', "#pragma unroll 2"),
        *('R"x(\n// a\n)x"', 'R"x(\n// b\n)x"', "#pragma unroll 4", "x = 1e-3;", "x = 1e-4;"),
    ]
    assert len({c_code(text.encode()) for text in variants}) == len(variants)


C_PIECES = ["a", "1", "+", "-", ";", "(", '"s // t"', "'\"'", "\n#if X\n", "\n"]


@given(st.lists(st.sampled_from(C_PIECES)), st.text("ab \"'#/\\", max_size=9))
def test_a_c_comment_between_any_tokens_changes_nothing(pieces, comment):
    assert c_code(" ".join(pieces).encode()) == c_code(f" /* {comment} */ ".join(pieces).encode())


@given(st.binary(max_size=60))
def test_any_bytes_are_hashed_and_code_after_them_counts(content):
    for normalise, end in ((c_code, b"\n\n*/ x = "), (python_code, b"\n\nx = ")):
        assert normalise(content + end + b"1") != normalise(content + end + b"2")


def test_a_plugin_is_hashed_without_its_comments_and_its_location(hash_of):
    edits = {
        "problem.py": f'"""About."""{PROBLEM}',
        "fast.py": f"{BACKEND}\n# done",
        "helper.py": "def f(name):\n    return 1\n",
        "fast.cu": f"// why\n{FILES['fast.cu']}",
    }
    assert hash_of(edits) == hash_of()


def test_each_file_of_a_plugin_counts(hash_of):
    edits = {
        "problem.py": PROBLEM.replace("1", "2"),
        "fast.py": BACKEND + "        self.y += 0\n",
        "helper.py": FILES["helper.py"].replace("1", "2"),
        "fast.cu": FILES["fast.cu"].replace("1", "2"),
        "table.txt": "1 2 # 4\n",  # data have no comments
    }
    assert len({hash_of(), *(hash_of({name: text}) for name, text in edits.items())}) == 6


def test_docstrings_count_in_a_plugin_that_reads_them(hash_of):
    reader = {"fast.py": BACKEND + "        self.source = helper.f.__doc__\n"}
    other_kernel = {"helper.py": FILES["helper.py"].replace("kernel", "another kernel")}
    assert hash_of(reader) != hash_of(reader | other_kernel)


def test_a_compilers_directive_in_a_comment_counts(hash_of):
    assert hash_of({"helper.py": f"#$ omp parallel for\n{FILES['helper.py']}"}) != hash_of()


def test_a_kernel_that_python_reads_may_be_a_template_and_counts_byte_for_byte(hash_of):
    reader = {"fast.py": BACKEND.replace("table.txt", "kernel.cl")}
    divisions = ({"kernel.cl": f"int n = {{{{ 2000 // {k} }}}};"} for k in (1, 1000))
    assert len({hash_of(reader | division) for division in divisions}) == 2


def test_our_backends_are_hashed_without_the_harness():
    assert set(code_digests(workloads()["scan"].backends["cub"])) >= {
        *("workloads/scan/cub.py", "workloads/scan/cub.cu", "workloads/scan/problem.py"),
        *("workloads/keys/backends.py", "runtimes/cuda/interface.cuh"),
    }
    names = {n for w in workloads().values() for b in w.backends.values() for n in code_digests(b)}
    assert {name for name in names if not name.startswith("workloads/")} == {
        "runtimes/cuda/interface.cuh",
        "runtimes/opencl/interface.hpp",
    }


def test_a_comment_renames_the_compile_cache_but_not_the_record(tmp_path):
    def job(folder):
        workload = catalog((Plugin(folder),))["toy"]
        return job_for(
            Cell(workload, workload.backends["fast"], workload.problem(1, "f32"), devices.host())
        )

    (first := tmp_path / "1" / "toy").mkdir(parents=True)
    for name in ("problem.py", "helper.py", "fast.py"):
        (first / name).write_text(FILES[name].replace('"cuda"', '"host"'))
    second = shutil.copytree(first, tmp_path / "2" / "toy")
    (second / "helper.py").write_text(FILES["helper.py"] + "# a comment\n")
    before, after = job(first), job(second)
    assert before["name"] == after["name"]
    assert before["compile_cache"] != after["compile_cache"]

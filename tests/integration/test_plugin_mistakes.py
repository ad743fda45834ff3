"""A plugin's mistake is named by its file and line."""

import codecs

import pytest
from support.plugins import BACKEND, PROBLEM

CHECK = "check = close_to(lambda problem: np.arange(problem.n) ** 2.0)"
FROZEN = "from dataclasses import dataclass\n@dataclass(frozen=True)\nclass"
PARAMETER = "from kernelwatt import parameter\n"


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("problem", "import numpy", "import numpyy", "problem.py:1: ModuleNotFoundError"),
        ("problem", "import numpy as np", "exit(3)", "problem.py:1: SystemExit"),
        ("problem", '"square"', '"square', "problem.py:5: SyntaxError: unterminated"),
        ("problem", CHECK, "", "problem.py:4: Squares has no check"),
        ("problem", 'unit = "square"', "", "problem.py:4: Squares needs a unit"),
        ("problem", "unit", "precisions = 'f64'; unit", "problem.py:4: Squares needs precisions"),
        ("problem", "(Problem)", "", "problem.py:1: it defines no subclass"),
        ("problem", CHECK, "check = close_to('plane')", "problem.py:4: its check has an unknown"),
        ("problem", CHECK, "check = close_to('plain', rtol=2)", "problem.py:6: ValueError: rtol"),
        (
            "problem",
            "Problem, close_to",
            "Problem, agrees_with as close_to",
            "4: agrees_with needs",
        ),
        (
            "problem",
            CHECK,
            f"{CHECK}\n    work = property(lambda _: 1 / 0)",
            "7: ZeroDivisionError",
        ),
        (
            "problem",
            "    unit",
            f"    {PARAMETER}    k: int = parameter(1, 0, 2, '')\n    unit",
            "@dataclass",
        ),
        ("problem", CHECK, f"{CHECK}\n    def work(self): return 1", "needs @property above its"),
        ("plain", "def run(self):", "def run(self)", "plain.py:7: SyntaxError"),
        ("plain", "    outputs", "    runtime = 'gpu'\n    outputs", "plain.py:5: unknown runtime"),
        (
            "plain",
            "    outputs",
            "    runtime = RUNTIME\n    outputs",
            "plain.py:5: write runtime as",
        ),
        (
            "plain",
            "    outputs",
            "    workload = 'slap'\n    outputs",
            "plain.py:5: unknown workload",
        ),
        ("plain", "class", "class A(Backend): run = 1\nclass", "plain.py:5: a second backend"),
        ("plain", "(Backend)", "", "problem.py:4: squares has no backend"),
    ],
)
def test_one_that_planning_sees_starts_no_job(home, file, old, new, message):
    home.squares()
    home.edit(f"squares/{file}.py", old, new)
    output = home.command("status", "t.yaml", expect=2)
    assert f"{home.root}/squares/" in output
    assert message in output


@pytest.mark.parametrize(
    ("files", "plugins", "message"),
    [
        (
            {"slab/problem.py": PROBLEM},
            "slab",
            "problem.py:4: kernelwatt already has a workload slab",
        ),
        ({"rng/numpy_.py": BACKEND}, "rng", "numpy_.py:4: rng already has a backend numpy"),
        ({"squares/Plain_.py": BACKEND}, "squares", "plain.py:4: squares already has a backend"),
        ({"b/squares/x.py": BACKEND}, "[squares, b/squares]", "its name clashes with"),
        ({"mine/fast.py": BACKEND}, "mine", "fast.py:4: Plain belongs to no workload"),
        ({"squares/gpu.py": BACKEND}, "squares", "gpu.py:4: 'gpu' cannot name a backend"),
        ({"squares/plain (1).py": BACKEND}, "squares", "(1).py:4: 'plain (1)' cannot name"),
        ({"squares/plain.cu": ""}, "squares", "plain.py:4: it has a .cu file, so it needs runtime"),
        ({"empty/notes.txt": ""}, "empty", "has no problem.py"),
        ({}, "squares/plain.py", "t.yaml:2:10: plugins: 'squares/plain.py' is a file"),
        ({}, "square", "t.yaml:2:10: plugins: there is no folder"),
    ],
)
def test_a_name_that_clashes_or_names_nothing(home, files, plugins, message):
    home.squares(plugins=plugins)
    for name, text in files.items():
        home.write(name, text)
    assert message in home.command("status", "t.yaml", expect=2)


def test_run_gives_the_same_message(home):
    home.squares()
    home.edit("squares/problem.py", CHECK, f"{CHECK}\n    work = property(lambda _: 1 / 0)")
    assert "problem.py:7: ZeroDivisionError" in home.command("run", "t.yaml", expect=2)
    home.edit("squares/problem.py", CHECK, "")
    assert "problem.py:4: Squares has no check" in home.command("run", "t.yaml", expect=2)
    assert not (home.root / "reports").exists()


@pytest.mark.parametrize(
    ("file", "old", "new", "reason"),
    [
        ("plain", "import numpy", "import nunpy", "plain.py:1: ModuleNotFoundError"),
        ("plain", "np.arange", "np.arrange", "plain.py:8: AttributeError"),
        ("plain", "import numpy", "import broken, numpy", "broken.py:2: SyntaxError"),
        ("plain", '("y",)', '("y")', "plain.py:4: Plain must name the attributes"),
        ("plain", '("y",)', '("yy",)', "plain.py:4: AttributeError: outputs names 'yy'"),
        ("plain", "self.y =", "self.seed = self.y =", "plain.py:4: Plain sets self.seed, which"),
        ("plain", "class", "__import__('on_path')\nclass", "far/path/on_path.py is imported in a"),
        ("plain", "def run", "def rum", "plain.py:4: Plain has no run method"),
        (
            "plain",
            "    def run",
            "    seed = 4\n    def run",
            "plain.py:4: Plain must have seed as",
        ),
        ("problem", CHECK, "def check(self, y): return True", "problem.py:6: check must return"),
        (
            "plain",
            "class",
            "__import__(__package__ + '.extra')\nclass",
            "extra.py is imported in a",
        ),
        (
            "plain",
            "class",
            "import sys; sys.path.append(__file__[:-8] + 'far/away'); import far_off\nclass",
            "far/away/far_off.py is imported in a way",
        ),
    ],
)
@pytest.mark.slow
def test_one_that_only_a_cell_sees_fails_that_cell(home, file, old, new, reason):
    home.squares()
    home.write("squares/broken.py", "fine = 1\nnot fine =")
    home.write("squares/extra.py", "")
    home.write("squares/far/path/on_path.py", "")
    home.env["PYTHONPATH"] += f":{home.root}/squares/far/path"
    home.write("squares/far/away/far_off.py", "")
    home.edit(f"squares/{file}.py", old, new)
    found = home.solve(expect=1)
    assert found["status"] == "failed"
    assert found["reason"].startswith(f"squares/{reason}")


@pytest.mark.slow
def test_a_backend_that_only_works_once_is_wrong(home):
    home.skip_page()
    home.squares()
    home.edit("squares/plain.py", "self.y = ", "if not hasattr(self, 'y'): self.y = ")
    assert home.run(expect=1)[0]["reason"].startswith("after the last sample, 1000 of 1000")


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
def test_files_from_other_editors_read_alike(home, line_end):
    home.squares()
    for path in (home.root / "squares").iterdir():
        text = path.read_bytes().replace(b"    ", b"\t").replace(b"\n", line_end)
        path.write_bytes(codecs.BOM_UTF8 + text)
    home.write("squares/._plain.py", "\0class Backend")
    assert home.solve()["status"] == "ok"
    (home.root / "squares/plain.py").write_text(BACKEND, encoding="utf-16")
    assert "plain.py:1: Python reads no UTF-16" in home.command("status", "t.yaml", expect=2)

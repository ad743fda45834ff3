"""`kw.bench` and `kw.report` in a real Jupyter kernel, with Numba, PyTorch and JAX on the CPU."""

import os
import sys

import pytest
from support import needs

import kernelwatt as kw
from kernelwatt.catalog import packages

SET_UP = """
import jax, numba, numpy as np, pandas as pd, torch
import kernelwatt as kw

def smooth(x):
    return (x[:-2] + x[1:-1] + x[2:]) / 3

def scaled_by(factor):
    return lambda x: smooth(x) * factor

class Smooth(torch.nn.Module):
    def forward(self, x):
        return smooth(x.mul_(2)) / 2

mine = torch.rand(1000, dtype=torch.bfloat16)
before = mine.clone(), torch.get_num_threads(), jax.config.jax_enable_x64
"""
BENCH = """
cells = kw.bench(
    {
        "numpy": smooth,
        "numba": numba.njit(smooth),
        "<b>torch</b>": kw.Function(Smooth(), arrays="torch"),
        "jax": kw.Function(jax.jit(smooth), arrays="jax"),
        "closure": scaled_by(2),
    },
    inputs=lambda n, dtype, rng: (rng.random(n).astype(dtype),),
    sizes=[1e4],
    precisions="f64",
    budget_s=0.02,
)
cells
"""
HALF = """
doubled = kw.bench(
    {
        "torch": kw.Function(lambda x: x.add_(x), arrays="torch"),
        "jax": kw.Function(jax.jit(lambda x: x + x, donate_argnums=0), arrays="jax"),
    },
    inputs=lambda: mine,
    workload="doubling",
    threads=1,
    budget_s=0.02,
)

def gradient(x):
    x.requires_grad_().square().sum().backward()
    return x.grad

functions = [lambda x: 2 * x, kw.Function(gradient, arrays="torch"), torch.relu]
more = kw.bench(functions, lambda: mine.float(), budget_s=0.01)
assert list(more.status) == ["ok", "ok", "failed"], more
assert 'arrays="torch"' in more.reason[2]
assert torch.equal(mine, before[0])
assert (torch.get_num_threads(), jax.config.jax_enable_x64) == before[1:]
kw.report(pd.concat([cells, doubled]), "reports/smooth");
"""


@pytest.fixture
def run_notebook(tmp_path, monkeypatch):
    needs.modules("torch", "jax")
    if not (packages.version("nbclient") and packages.version("ipykernel")):
        needs.lacking("nbclient and ipykernel are not installed")
    import nbclient
    import nbformat

    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), os.pathsep)  # noqa: PTH120
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "jupyter"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")

    def run(folder, *sources):
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
        nbclient.NotebookClient(notebook, timeout=300).execute(cwd=str(folder))
        return [cell.outputs for cell in notebook.cells]

    return run


def test_functions_from_a_notebook_are_measured_shown_and_reported(run_notebook, tmp_path):
    (folder := tmp_path / "work").mkdir()
    _, outputs, printed = run_notebook(folder, SET_UP, BENCH, HALF)
    assert [own.output_type for own in outputs] == ["execute_result"], outputs
    [shown] = outputs
    assert printed == []
    html = shown.data["text/html"]
    assert all(part in html for part in ("kernel time", "&lt;b&gt;torch", "numbers differ"))
    assert [path.name for path in folder.iterdir()] == ["reports"]

    cells = kw.load(folder / "reports/smooth/records.jsonl")
    assert list(cells.status) == ["ok", "ok", "ok", "ok", "wrong", "ok", "ok"]
    assert list(cells.ranked) == list(cells.status == "ok")
    assert list(cells.precision) == ["f64"] * 5 + ["bf16"] * 2
    for row, package in ((1, "numba"), (2, "torch"), (3, "jax")):
        assert cells.record[row]["provenance"]["versions"][package] == packages.version(package)
    assert "return smooth(x.mul_(2)) / 2" in (folder / "reports/smooth/index.html").read_text()

"""f16 and bf16 on a GPU, in each library's arrays and in the matrix product example."""

import csv
import json
import shutil

import pytest
from support import needs
from support.half_backends import surprises
from support.processes import python

from kernelwatt.shipped import ROOT

pytestmark = pytest.mark.gpu


def test_each_librarys_arrays_are_checked_poisoned_and_audited():
    needs.modules("torch", "jax", "numba.cuda")
    arguments = "-m", "support.half_backends", "gpu", "cupy", "numba", "torch", "jax"
    found = json.loads(python(*arguments, XLA_PYTHON_CLIENT_PREALLOCATE="false"))
    print(json.dumps(found, indent=1))
    assert surprises(found) == {}
    assert len(found) == 3 * 6 + 2 * 4


def test_the_matrix_product_is_ranked_in_every_precision(home):
    needs.modules("torch")
    home.show_gpus()
    home.skip_page()
    shutil.copytree(ROOT / "examples" / "matmul", home.root / "matmul")
    shared = "workload: matmul, sizes: 2048, budget_s: 0.05"
    study = f"""
        name: t
        plugins: matmul
        experiments:
          - {{{shared}, backends: cublas, precisions: [f16, bf16, f32, f64]}}
          - {{{shared}, backends: [cupy, torch], precisions: f16}}
    """
    home.write("t.yaml", study)
    home.run()
    with (home.root / "reports/t/cells.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    shown = "backend", "precision", "status", "reason", "rate", "limit", "limit_share", "warnings"
    for row in rows:
        print(*(row[name] for name in shown), sep=" | ")
    assert [(row["status"], row["ranked"]) for row in rows] == [("ok", "True")] * 6
    assert not any(row["limit"] for row in rows if row["precision"] in ("f16", "bf16"))
    assert not any("skips work" in row["warnings"] for row in rows)

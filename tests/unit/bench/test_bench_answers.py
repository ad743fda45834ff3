"""Answers that are more than arrays of numbers: labels, masks, text and sparse matrices."""

import collections
import dataclasses

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from kernelwatt.bench import answers


def keys(x):
    return (5 * x).astype(int)


def table(x, first=10**8, **more):
    return pd.DataFrame({"id": first + np.arange(len(x)), "value": x, "name": "a"} | more)


def diagonal(x):
    return sparse.diags(x, format="csr")


# The reference, a function that agrees with it, and one that does not, with a part of its reason.
CASES = {
    "index": (
        lambda x: pd.Series(x).sort_values(),
        np.sort,
        lambda x: pd.Series(np.sort(x)),
        "item 0 of the index of the answer is 0",
    ),
    "integer column": (
        table,
        table,
        lambda x: table(x, 10**8 + 1),
        "the answer['id'] is 100000001",
    ),
    "text column": (table, table, lambda x: table(x, name="b"), "the answer['name'] is 'b'"),
    "columns": (
        lambda x: pd.DataFrame({"low": x, "high": x + 1}),
        lambda x: np.column_stack([x, x + 1]),
        lambda x: pd.DataFrame({"high": x, "low": x + 1}),
        "the answer.columns is 'high'",
    ),
    "mask": (
        lambda x: np.ma.masked_less(x, 0.5),
        lambda x: np.ma.array(np.where(x < 0.5, np.nan, x), mask=x < 0.5),
        lambda x: np.ma.masked_greater(x, 0.5),
        "the mask of the answer",
    ),
    "list": (
        lambda x: [x.max(), 10**8],
        lambda x: (x.max(), 10**8),
        lambda x: [x.max(), 10**8 + 1],
        "the answer[1] is 100000001",
    ),
    "keys": (
        lambda x: collections.Counter(keys(x).tolist()),
        lambda x: dict(zip(*np.unique(keys(x), return_counts=True), strict=True)),
        lambda x: collections.Counter(keys(x[1:]).tolist()),
        "and the reference's",
    ),
    "text": (
        lambda x: sorted(map(str, x)),
        lambda x: np.sort(list(map(str, x))),
        lambda x: list(map(str, x)),
        "item 0 of the answer is '0.",
    ),
    "set": (lambda x: set(keys(x)), lambda x: {*range(5)}, lambda x: {0, 1}, "answer is {0, 1}"),
    "none": (lambda x: (x * 2, None), lambda x: [x + x, None], lambda x: (x * 2, 0), "same kind"),
    "sparse": (diagonal, np.diag, lambda x: diagonal(x[::-1]), "numbers differ"),
}


@pytest.mark.parametrize("case", CASES)
def test_all_of_an_answer_is_compared(bench, case):
    reference, right, wrong, reason = CASES[case]
    cells = bench([right, wrong], reference=reference, sizes=100)
    assert cells.status[0] == "ok"
    assert cells.status[1] == "wrong"
    assert reason in cells.reason[1]


def test_a_large_sparse_answer_stays_sparse(bench, monkeypatch):
    monkeypatch.setattr(answers, "MAX_DENSE_SIZE", 100)
    functions = [diagonal, lambda x: diagonal(x).tocoo(), lambda x: diagonal(x)[:, ::-1]]
    cells = bench(functions, sizes=1e5)
    assert list(cells.status) == ["ok", "ok", "wrong"]
    assert cells.record[0]["output_bytes"] == 12 * 10**5 + 4


def test_an_answer_that_cannot_be_compared_fails_with_advice(bench):
    result = dataclasses.make_dataclass("Result", ["values"])
    cells = bench([np.sqrt, lambda x: result(np.sqrt(x))])
    assert list(cells.status) == ["ok", "failed"]
    assert "the answer has the type Result, which cannot be checked: return" in cells.reason[1]

"""Divide a function's answer into numbers, which get a tolerance, and data that must be equal."""

import math
import reprlib
from collections.abc import Iterator, Mapping, Set
from datetime import date, timedelta
from numbers import Integral, Number
from typing import Any

import numpy as np
import pandas as pd

from kernelwatt.api.errors import BadInput
from kernelwatt.api.reference import on_host
from kernelwatt.api.tolerances import Parts

MAX_SEPARATE_NUMBERS = 16
"""In a tuple or list up to this long, an integer beside a float keeps its type."""
MAX_DENSE_SIZE = 2**24
"""A sparse matrix with at most this many elements is compared as a dense one."""
_EXACT = Number, str, bytes, Set, date, timedelta, type(None)


class Answer(Parts):
    """A copy of an answer on the host. As a dictionary, it has the arrays of numbers by name.

    Attributes:
        others: The parts that are not numbers, such as text, sets and dates.
        labels: The index and columns of pandas' objects, and masks. They are compared only if both
            answers have them, so that a Series can agree with an array.
        sizes: The number of elements and of bytes in each array, as the function returned it.
    """

    def __init__(self, answer: Any) -> None:
        """Copy the answer, or raise BadInput if it holds an object that cannot be compared."""
        self.others: dict[str, Any] = {}
        self.labels: dict[str, pd.Index] = {}
        self.sizes: list[tuple[int, int]] = []
        self._add("the answer", answer)

    def differences(self, expected: "Answer") -> Iterator[str]:
        """Yield a fault for each label, and each part other than numbers, that is not the same."""
        for name in self.others | expected.others:
            if name not in self.others or name not in expected.others:
                yield f"{name} is not the same kind of thing as in the reference's"
            elif self.others[name] != expected.others[name]:
                yield _differs(name, self.others[name], expected.others[name])
        for name, found in self.labels.items():
            if name in expected.labels and not found.equals(expected.labels[name]):
                yield _differs(name, found.tolist(), expected.labels[name].tolist())

    def _add(self, name: str, part: Any) -> None:
        if isinstance(part, Mapping):
            for key, item in part.items():
                self._add(f"{name}[{key.item() if isinstance(key, np.generic) else key!r}]", item)
        elif isinstance(part, list | tuple) and not _is_one_array(part):
            for index, item in enumerate(part):
                self._add(f"{name}[{index}]", item)
        elif isinstance(part, pd.DataFrame):
            self._add_frame(name, part)
        elif isinstance(part, pd.Series):
            self.labels[f"the index of {name}"] = part.index
            self._add_array(name, part.to_numpy())
        elif isinstance(part, np.ma.MaskedArray):
            self.labels[f"the mask of {name}"] = pd.Index(np.ma.getmaskarray(part).flatten())
            self._add_array(name, part.filled(0))
        elif hasattr(part, "tocsr"):
            self._add_sparse(name, part)
        else:
            self._add_array(name, part)

    def _add_frame(self, name: str, frame: pd.DataFrame) -> None:
        self.labels |= {f"the index of {name}": frame.index, f"{name}.columns": frame.columns}
        columns = [(label, column.to_numpy()) for label, column in frame.items()]
        for label, column in columns:
            if column.dtype.kind not in "fc":
                self.labels[f"{name}[{label!r}]"] = pd.Index(column, copy=True)
        numbers = [column for _, column in columns if column.dtype.kind in "biufc"]
        self._add_array(name, np.column_stack(numbers) if numbers else frame.to_numpy())

    def _add_sparse(self, name: str, matrix: Any) -> None:
        rows = matrix.tocsr(copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        self.sizes.append((rows.nnz, rows.data.nbytes + rows.indices.nbytes + rows.indptr.nbytes))
        if math.prod(rows.shape) <= MAX_DENSE_SIZE:
            self[name] = on_host(rows.toarray())
            return
        self[f"{name}.data"] = on_host(rows.data)
        for own in ("indptr", "indices"):
            self.labels[f"{name}.{own}"] = pd.Index(on_host(getattr(rows, own)))

    def _add_array(self, name: str, part: Any) -> None:
        array = on_host(part)
        if array.dtype.kind in "biufc":
            self[name] = array
            self.sizes.append((array.size, getattr(part, "nbytes", array.nbytes)))
            return
        for item in array.flat if array.dtype == object else ():
            if not isinstance(item, _EXACT):
                cause = f"{name} has the type {type(item).__name__}, which cannot be checked"
                fix = "return numbers, arrays or text, which may be in a tuple or dictionary"
                raise BadInput(f"{cause}: {fix}")
        self.others[name] = array.tolist()


def _is_one_array(items: list[Any] | tuple[Any, ...]) -> bool:
    if not all(map(np.isscalar, items)):
        return False
    kinds = {(isinstance(item, Integral), isinstance(item, Number)) for item in items}
    return len(items) > MAX_SEPARATE_NUMBERS or len(kinds) <= 1


def _differs(name: str, found: Any, expected: Any) -> str:
    """Describe two unequal values, or the first place at which two equally long lists differ."""
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        for index, (item, expected_item) in enumerate(zip(found, expected, strict=True)):
            if repr(item) != repr(expected_item):  # NaN is not equal to itself
                return _differs(f"item {index} of {name}", item, expected_item)
    return f"{name} is {reprlib.repr(found)}, and the reference's {reprlib.repr(expected)}"

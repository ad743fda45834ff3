"""The README's table of headline results says what the shipped bundles hold."""

import json
import re

import pandas as pd
import pytest
from support.paths import TESTS

import kernelwatt as kw
from kernelwatt import shipped

README = (TESTS.parent / "README.md").read_text(encoding="utf-8")
SECTION = README.partition("## Headline results\n")[2].partition("\n## ")[0]
ROWS = [line.strip("| ").split(" | ") for line in SECTION.splitlines() if line.startswith("| `")]
DEFAULTS = {"distribution": "uniform", "scene": "cube60"}


def quoted(text):
    return re.findall(r"`([\w-]+)`", text)


def has_defaults(params):
    return all(json.loads(params).get(name, value) == value for name, value in DEFAULTS.items())


@pytest.fixture(scope="module")
def cells():
    """The ranked cells with the default input, from the bundles that the section names."""
    bundles = [path for name, path in shipped.bundles().items() if name in quoted(SECTION)]
    found = pd.concat(map(kw.load, bundles), ignore_index=True)
    return found[found.ranked & (found.precision != "f64") & found.params.map(has_defaults)]


def test_the_table_is_found():
    assert len(ROWS) == SECTION.count("× `") > 0


@pytest.mark.parametrize("row", ROWS, ids=lambda row: quoted(row[0])[0])
def test_a_rows_figures_are_those_of_its_cells(row, cells):
    title, gpu, n, *figures = row
    [peer] = quoted(figures[-1])
    own = cells[(cells.workload == quoted(title)[0]) & (cells.n == float(n.replace(",", "")))]
    own = own[own.device.str.contains(gpu)]
    [tuned], [other] = (own[own.backend == name].itertuples() for name in ("cuda_tuned", peer))
    rate = re.sub(r"\+0?", "", f"{tuned.rate:.2e}")
    assert figures == [
        f"{rate} {tuned.unit}s",
        f"{tuned.limit_share:.0%} of the {tuned.limit}",
        f"{other.kernel_s / tuned.kernel_s:.3g} × `{peer}`",
    ]

"""On a workstation, timings spread over its GPUs, and everything else keeps out of their way."""

from itertools import combinations

import pytest
from support import stand_in_gpus

pytestmark = pytest.mark.slow


def overlaps(uses):
    return {
        tuple(sorted([a[1], b[1]])) for a, b in combinations(uses, 2) if a[2] < b[3] > b[2] < a[3]
    }


def test_cells_take_the_visible_gpus_at_once_but_one_on_each(checkout):
    checkout.skip_page()
    stand_in_gpus.install(checkout, [stand_in_gpus.A100] * 3)
    checkout.env |= {"CUDA_VISIBLE_DEVICES": "0,2", "STAND_IN_DELAY_S": "3"}
    checkout.study("on_gpu", "1000..6000 +1000")
    checkout.run("--cores", "4", "--jobs", "4")
    assert [row["status"] for row in checkout.rows()] == ["ok"] * 6
    assert overlaps(stand_in_gpus.uses(checkout)) == {("GPU-01", "GPU-03")}
    assert len({record["provenance"]["card"] for record in checkout.bundle("cell")}) == 2
    assert "Nothing to measure" in checkout.run("-n", "--cores", "4", "--jobs", "4")


def test_a_cell_keeps_to_its_model(checkout):
    checkout.skip_page()
    stand_in_gpus.install(checkout, [stand_in_gpus.A100, stand_in_gpus.V100, stand_in_gpus.A100])
    checkout.study("on_gpu", "1000, 2000, 3000")
    checkout.run("--cores", "3")
    assert [row["status"] for row in checkout.rows()] == ["ok"] * 6
    assert [gpu for _, gpu, *_ in stand_in_gpus.uses(checkout)].count("GPU-02") == 3

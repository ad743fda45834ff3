"""Whole cells of the shipped PyTorch, Triton and JAX backends, each in a process of its own."""

import pytest
from support import needs

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("workload", ["rng", "slab"])
def test_they_are_timed_in_full_and_stay_within_their_footprints(checkout, workload):
    needs.modules("torch", "triton", "jax")
    checkout.show_gpus()
    checkout.skip_page()
    checkout.drop_ceilings()
    checkout.study("torch, triton, jax, cuda_tuned", "1e9", workload)
    checkout.run()
    cells = {cell["backend"]: cell for cell in checkout.bundle("cell")}
    assert [(cell["status"], cell.get("unranked")) for cell in cells.values()] == [("ok", None)] * 4
    tuned_s = cells.pop("cuda_tuned")["timing"]["kernel_s"]
    for name, cell in cells.items():
        assert name in cell["provenance"]["versions"]
        assert cell["timing"].get("clock") == ("host" if name == "jax" else None)
        assert cell["timing"]["kernel_s"] > 0.8 * tuned_s, "the timer missed some work"
        peak, footprint = cell["usage"]["peak_device_bytes"], cell["needs"]["data_bytes"]
        if name == "jax":
            assert peak is None
        else:
            assert (footprint if workload == "rng" else 0) <= peak < footprint + 5e7

"""Plugins that were written for the release still run, and `solve` gives the same answers."""

from importlib.util import find_spec

import pytest

OWN = {
    "smoothing": "folder/smoothing --backend numpy -n 100 --precision f32"
    " --set weights=folder/weights.txt --set edges=wrap --set gain=0.5",
    "ball": "plugins/ball --backend plain -n 1e4 --set seed=3",
    "cups": "plugins/cups --backend numpy -n 100",
}
SHIPPED = {
    "rng": "-n 1e4",
    "slab": "-n 1e4",
    "scattering": "-n 1e4",
    "life": "-n 16 --set steps=3",
    "nbody": "-n 16",
    "scan": "-n 1000",
    "sort": "-n 1000",
    "sort_by_key": "-n 1000",
}


@pytest.mark.parametrize("workload", OWN)
def test_a_plugins_own_workload_is_solved(released, lost_since_release, workload):
    found = released.json(f"solve {workload} --plugin {OWN[workload]}")
    assert lost_since_release(f"solve-{workload}", found, free={"answer"}) == []


@pytest.mark.slow
@pytest.mark.parametrize("workload", SHIPPED)
def test_a_plugins_backend_solves_a_shipped_workload(released, lost_since_release, workload):
    backend = f"--plugin plugins/shipped --backend own_{workload}"
    found = released.json(f"solve {workload} {backend} {SHIPPED[workload]}")
    assert lost_since_release(f"solve-{workload}", found, free={"answer"}) == []


def test_a_wrong_answer_exits_with_1(released, lost_since_release):
    found = released.json("solve digits --plugin plugins/digits --backend wrong -n 20", status=1)
    assert lost_since_release("solve-wrong", found, free={"reason"}) == []


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("pyopencl"), reason="needs PyOpenCL")
def test_an_opencl_backend_has_its_queue(released):
    import pyopencl

    try:
        pyopencl.get_platforms()
    except pyopencl.Error:
        pytest.skip("needs an OpenCL driver")
    found = released.json("solve digits --plugin plugins/digits --backend queued -n 20")
    assert (found["status"], found["answer"]["sum"]) == ("ok", 90)

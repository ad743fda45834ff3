"""The names in `kernelwatt.__all__`, and the members that docs/reference/plugins.md describes."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import kernelwatt
from kernelwatt import Backend, BadInput, Demand, Estimate, MonteCarlo, Problem, Verdict


def described(function):
    """Its parameters. Those that are required are one string, so that none can be added."""
    parameters = inspect.signature(function).parameters.values()
    required = [p for p in parameters if p.default is p.empty and "VAR" not in p.kind.name]
    return {
        "required": ", ".join(p.name for p in required),
        "parameters": {
            p.name: {"kind": p.kind.name}
            | ({} if p.kind is p.KEYWORD_ONLY else {"position": position})
            | ({} if p.default is p.empty else {"default": p.default})
            for position, p in enumerate(parameters)
        },
    }


def test_the_public_names_keep_their_signatures(lost_since_release):
    public = {name: getattr(kernelwatt, name) for name in kernelwatt.__all__}
    found = {
        name: {} if inspect.isclass(own) and issubclass(own, Exception) else described(own)
        for name, own in public.items()
        if callable(own)
    }
    assert lost_since_release("signatures", found) == []
    assert issubclass(BadInput, Exception)
    assert isinstance(kernelwatt.__version__, str)


def test_the_small_values_have_fields_and_unpack():
    verdict, estimate, demand = Verdict({"a": 1}, ["wrong"]), Estimate(3, 4), Demand(1, 2, 3, "x")
    assert (verdict.answer, verdict.faults) == verdict[:2] == ({"a": 1}, ["wrong"])
    assert (estimate.value, estimate.standard_error) == tuple(estimate) == (3, 4)
    fields = demand.read_bytes, demand.written_bytes, demand.flops, demand.bound_by
    assert fields == demand[:4] == (1, 2, 3, "x")


class Bare(MonteCarlo):
    unit = "item"

    def check(self, result):
        return Verdict({}, [])


class Stored(Bare):
    output_bytes = 80


class Idle(Backend):
    outputs = ("first", "second")

    def run(self):
        self.first, self.second = np.ones(2), np.zeros(2)


class Uploading(Idle):
    calls = ()

    def seed(self):
        self.calls += ("seed",)

    def upload(self):
        self.calls += ("upload",)


@pytest.mark.parametrize(
    ("precision", "dtype", "size"),
    [("f32", np.float32, 4), ("f64", np.float64, 8), ("u32", np.uint32, 4), ("bit", np.uint8, 1)],
)
def test_a_problem_knows_its_type(precision, dtype, size):
    problem = Bare(10, precision)
    assert (problem.precision, problem.dtype, problem.real_bytes) == (precision, dtype, size)


def test_a_problem_keeps_its_defaults():
    problem = Stored(5000, "f32")
    assert isinstance(problem, Problem)
    assert (problem.n, problem.work, problem.seed) == (5000, 5000, 1)
    assert problem.precisions == ("f32", "f64")
    assert Bare(5000, "f32").output_bytes == 0
    assert problem.demand == Demand(written_bytes=80)
    assert [problem.host_bytes(where=where) for where in ("card", "host", "opencl")] == [480] * 3
    assert problem.miniature().n == 1024


def test_a_backend_keeps_its_defaults():
    problem, device = Stored(10, "f32"), object()
    backend = Idle(problem, device)
    for phase in ("allocate", "seed", "upload", "run"):
        getattr(backend, phase)()
    assert backend.download() is backend.first
    backend.free()
    assert (backend.problem, backend.device) == (problem, device)
    assert (backend.workload, backend.runtime, backend.note) == ("", "host", "")
    assert (backend.footprint(), backend.demand()) == (80, problem.demand)
    assert (backend.grid, backend.own_streams, backend.cpu_threads) == (None, None, 1)
    assert not backend.must_restore


def test_a_backend_with_an_upload_is_restored_by_it():
    backend = Uploading(Bare(10, "f32"), None)
    backend.restore()
    assert backend.must_restore
    assert backend.calls == ("seed", "upload")


@pytest.mark.parametrize(
    ("suffix", "definition"),
    [
        ("cuh", r"using Real\b"),
        ("cuh", r"#define ENTRY\b"),
        ("cuh", r"int64_t thread_index\(\)"),
        ("cuh", r"int64_t thread_count\(\)"),
        ("py", r"def stride_grid\(self, n\b"),
        ("py", r"def call\(self, entry\b"),
    ],
)
def test_the_names_that_only_a_card_can_use_are_defined(suffix, definition):
    """Those of kernelwatt.cuh and of `self.device`, in whichever file of the package."""
    files = Path(kernelwatt.__file__).parent.rglob(f"*.{suffix}")
    assert any(re.search(definition, path.read_text("utf-8")) for path in files)

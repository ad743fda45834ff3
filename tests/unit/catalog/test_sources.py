"""Which files a backend depends on, and what any source declares."""

from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

import kernelwatt
from kernelwatt.api.errors import BadInput
from kernelwatt.catalog import declarations, sources
from kernelwatt.catalog.discovery import workloads
from kernelwatt.catalog.plugin import Plugin
from kernelwatt.catalog.validation import load_backend
from kernelwatt.names import identifier

PIECES = [
    *("class A(Backend):", "class B(A):", "class C(b.A[int], B):", "    def run(self): pass"),
    *("    runtime = 'cuda'", "    note = 1", "    workload: str", "from .a import *", "import b"),
    *("from b import A as B", "from ... import x", "import a.b.c", "'/'", "'..'", "'\\0.cu'"),
    *("'#include \"a.py\"'", "'x' * 9", "'" + "y" * 199 + "'", "'\\ud800.h'", "(", "\0"),
]
FILE = st.lists(st.sampled_from(PIECES), max_size=8).map("\n".join)


def test_a_backends_sources_are_what_it_imports_and_includes():
    def users(name):
        backends = [b for w in workloads().values() for b in w.backends.values()]
        return {f"{b.path.parent.name}/{b.name}" for b in backends if name in b.sources.digests}

    assert users("workloads/generators/xoshiro.cuh") == {
        *(f"slab/{name}" for name in ("cuda_tuned", "cupy_fused", "mpi_cuda")),
        *(f"dsmc/cuda{end}" for end in ("", "_coalesced", "_sorted", "_metropolis", "_tuned")),
        "scattering/cuda_tuned",
        *(f"voxel/{name}" for name in ("cuda_tuned", "mpi_cuda")),
    }
    assert users("workloads/generators/philox_tiles.py") == {
        "rng/numba_cpu",
        "slab/numba_cpu",
        "slab/mpi",
    }
    assert users("workloads/slab/problem.py") == {f"slab/{b}" for b in workloads()["slab"].backends}
    assert users("workloads/life/cuda.cu") == {"life/cuda", "life/cuda_block_per_cell"}
    for backend in workloads()["rng"].backends.values():
        for path in filter(None, [backend.path, backend.built_file]):
            assert users(f"workloads/rng/{path.name}") == {f"rng/{backend.name}"}


@given(FILE, FILE)
def test_any_source_is_read_or_refused(tmp_path, first, second):
    (tmp_path / "a.py").write_text(first)
    (tmp_path / "b.py").write_text(second)
    plugin = Plugin(tmp_path)
    with suppress(BadInput):
        assert len(declarations.backends_in(tmp_path)) <= 2
    found = sources.follow([(tmp_path / "a.py", plugin)]).digests
    assert sources.name_of(tmp_path / "a.py", plugin) in found
    assert sources.changed(found, (plugin,)) == []


@given(st.text())
def test_a_name_is_safe_and_settled(text):
    name = identifier(text)
    assert name == identifier(name)
    assert set(name) <= set("abcdefghijklmnopqrstuvwxyz0123456789_")


def test_our_workloads_have_the_public_interface():
    for workload in workloads().values():
        assert issubclass(workload.problem, kernelwatt.Problem)
        backend = workload.backends.get("numpy") or workload.backends["numba_cpu"]
        assert issubclass(load_backend(backend.module), kernelwatt.Backend)
    assert all(getattr(kernelwatt, name) for name in kernelwatt.__all__)


def test_a_backend_inherits_its_declarations_past_a_file_named_like_a_library(tmp_path):
    base = "import numpy\nclass Base(Backend):\n    runtime: str = 'cuda'\n    note = 'shared'"
    (tmp_path / "_base.py").write_text(base)
    for name in ("first", "numpy"):
        (tmp_path / f"{name}.py").write_text("from _base import Base\nclass Own(Base): pass")
    found = declarations.backends_in(tmp_path)
    assert [(d.path.stem, d.value("runtime", ""), d.value("note", "")) for d in found] == [
        ("first", "cuda", "shared"),
        ("numpy", "cuda", "shared"),
    ]

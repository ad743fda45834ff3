"""The PyTorch, Triton and JAX backends of rng and slab, without a GPU."""

import json

import pytest
from support import needs
from support.processes import python

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("framework", ["torch", "triton", "jax"])
def test_their_answers_are_right_and_independent_on_the_cpu(framework):
    needs.modules(framework, *["torch"] * (framework == "triton"))
    arguments = "-m", "support.frameworks_on_cpu", framework
    found = json.loads(python(*arguments, TRITON_INTERPRET="1", JAX_PLATFORMS="cpu"))
    assert len(found) >= 12
    assert {case: faults for case, faults in found.items() if faults} == {}


def test_the_triton_kernels_compile_for_a_gpu_in_their_own_precision(tmp_path):
    needs.modules("torch", "triton")
    code = """if True:
        import json, triton
        from triton.backends.compiler import GPUTarget
        from kernelwatt.workloads.rng import triton as rng
        from kernelwatt.workloads.slab import triton as slab

        def ptx(kernel, types, warps, **constants):
            signature = {p.name: p.annotation_type or types.get(p.name) for p in kernel.params}
            signature |= dict.fromkeys(constants, "constexpr")
            source = triton.compiler.ASTSource(kernel, signature, constants)
            options = {"num_warps": warps}
            return triton.compile(source, GPUTarget("cuda", 90, 32), options).asm["ptx"]

        found, tallies = {}, {"counts": "*i64", "depth": "*fp64"}
        for name, real in slab.DTYPES.items():
            types = {"values": f"*{real}", "n": "i64"}
            found["rng " + name] = ptx(rng.generate, types, 4, BLOCK=rng.BLOCK)
            found["slab " + name] = ptx(slab.follow, tallies, 8, REAL=real, BLOCK=slab.BLOCK)
        print(json.dumps(found))
    """
    ptx = json.loads(python("-c", code, TRITON_CACHE_DIR=str(tmp_path)))
    assert ".f64" not in ptx["rng f32"]
    assert ".f32" not in ptx["rng f64"]
    assert "fma.rn.f64" in ptx["slab f64"]  # the logarithm
    assert "fma.rn.f64" not in ptx["slab f32"]


def test_jax_never_falls_back_to_the_cpu():
    needs.modules("jax")
    code = """if True:
        from kernelwatt.workloads.rng import jax as rng
        from kernelwatt.workloads.slab import jax as slab
        for backend, problem in (rng.Jax, rng.Rng), (slab.Jax, slab.Slab):
            try:
                backend(problem(1, "f32"), None).seed()
            except RuntimeError as error:
                print("cuda" in str(error))
    """
    assert python("-c", code, JAX_PLATFORMS="cpu").split() == ["True", "True"]

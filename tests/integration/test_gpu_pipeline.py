"""The order of a GPU's jobs, and its builds, with a stand-in driver."""

import re

import pytest
from support import driver, needs

pytestmark = pytest.mark.slow


def test_a_gpu_is_timed_before_it_is_heated_and_metered_before_it_is_profiled(checkout, tmp_path):
    needs.modules("cupy")
    checkout.env["LD_LIBRARY_PATH"] = driver.install(tmp_path, [("Stand-in", 90)])
    (tmp_path / "nsys").write_text("#!/bin/sh\necho version 1")
    (tmp_path / "nsys").chmod(0o755)
    checkout.env["PATH"] = f"{tmp_path}:{checkout.env['PATH']}"
    checkout.skip_page()
    checkout.study("cupy", energy="[5, 1000]", profilers="{nsys: [5, 1000]}")
    checkout.run(expect=1)
    started = re.findall(r"^localrule (\w+):", checkout.snakemake_log(), re.MULTILINE)
    assert started[:7] == ["ceilings", *["measure"] * 2, *["energy"] * 2, *["profile"] * 2]


def test_a_build_is_cached_and_its_failure_fails_only_its_cells(checkout, tmp_path):
    checkout.skip_page()
    needs.compiler()
    checkout.env["LD_LIBRARY_PATH"] = driver.install(tmp_path / "driver", [("Stand-in", 90)])
    checkout.study("numpy, cuda, cuda_tuned", workload="slab")
    checkout.append("workloads/slab/cuda.cu", "int broken = nowhere;\n")
    checkout.run(expect=1)
    reasons = {row["backend"]: row["reason"] for row in checkout.rows()}
    assert reasons["numpy"] == ""
    assert reasons["cuda"].startswith("the build failed: workloads/slab/cuda.cu")
    assert '"nowhere" is undefined' in reasons["cuda"]
    assert "build" not in reasons["cuda_tuned"]  # it fails later, as the stand-in runs nothing
    plan = checkout.run("-n", "--verbose")
    assert "library=slab-cuda-f32" in plan
    assert "library=slab-cuda_tuned" not in plan
    checkout.append("workloads/generators/xoshiro.cuh", "// edited\n")
    assert "library=slab-cuda_tuned" in checkout.run("-n", "--verbose")

"""Studies in real conda environments."""

import json
import re
import sys

import pytest
from support import needs, shared, stand_in_gpus
from support.studies_of_programs import study_text

from kernelwatt.shipped import ROOT


@pytest.fixture
def conda():
    """Yield Snakemake's options for conda. The first test creates the environment for them all."""
    needs.program("conda")
    with shared.folder("conda") as prefix:
        yield "--sdm", "conda", "--conda-prefix", str(prefix)


def test_a_plugin_and_a_program_run_in_an_environment(home, conda):
    home.skip_page()
    home.squares()
    home.write("main.py", "import sys; print('v =', 42 * ('conda-forge' in sys.version))")
    backends = {"a": {"sources": "main.py", "build": "cp main.py b.py", "command": "python b.py"}}
    study = json.loads(study_text(backends, top={"plugins": "squares"}))
    squares = {"workload": "squares", "sizes": 1000, "budget_s": 0.02}
    home.write("t.yaml", json.dumps(study | {"experiments": [squares, study["experiments"]]}))
    cells = home.run(*conda)
    assert [(c["status"], c["provenance"]["conda"]) for c in cells] == [("ok", "envs/cpu.yaml")] * 2
    assert "Cells: 2 current" in home.command("status", "t.yaml", "--sdm", "conda")


def test_a_search_that_needs_optuna_runs_in_an_environment(home, conda):
    home.skip_page()
    home.squares("ceilings: false", tune="time", max_variants=24)
    tunables = 'tunables = {"a": range(8), "b": range(8)}'
    home.edit("squares/plain.py", "(Backend):\n", f"(Backend):\n    {tunables}\n")
    cells = home.run(*conda)
    assert {(c["status"], c["provenance"]["conda"]) for c in cells} == {("ok", "envs/cpu.yaml")}
    assert "24 of 64 variants were tried." in home.output
    assert home.run(*conda) == []


def test_the_default_study_runs_in_the_environment_s_python(checkout, conda):
    # MPI ranks need idle cores, so the next test runs those cells.
    default = checkout.root / "config/config.yaml"
    default.write_text(default.read_text().replace("[mpi, ", "[").replace("    ranks: 2\n", ""))
    (checkout.root / "study.yaml").write_text("{name: t, extends: default}")
    checkout.run(*conda)
    own = [cell for cell in checkout.bundle("cell") if "origin" not in cell]
    cells = [cell for cell in own if cell["device_kind"] == "cpu"]
    assert {cell["status"] for cell in cells} == {"ok"}
    assert {"numba_cpu", "pyopencl"} <= {cell["backend"] for cell in cells}
    for provenance in (cell["provenance"] for cell in cells):
        assert provenance["conda"] == "envs/cpu.yaml"
        assert re.match(r"3\.13\.\d+ \| packaged by conda-forge", provenance["interpreter"])
        assert provenance["interpreter"] != " ".join(sys.version.split())
        assert provenance["interpreter"].startswith(provenance["versions"]["python"])
    assert "Nothing to measure." in checkout.run(*conda)
    assert "To measure:" in checkout.run("-n"), "records from conda must not count without it"
    checkout.append("../../envs/cpu.yaml", "# edited\n")
    assert "To measure:" in checkout.run("-n", *conda)


@pytest.mark.alone
def test_mpi_ranks_run_in_the_environment(checkout, conda):
    checkout.skip_page()
    checkout.drop_ceilings()
    checkout.study("mpi", "256", "nbody", ranks=2)
    checkout.run(*conda)
    [cell] = checkout.bundle("cell")
    assert (cell["status"], cell["ranks"], cell["provenance"]["conda"]) == (
        "ok",
        2,
        "envs/cpu.yaml",
    )
    assert "packaged by conda-forge" in cell["provenance"]["interpreter"]


def test_each_gpu_gets_the_environment_with_its_cuda(checkout, conda):
    checkout.skip_page()
    for cuda in (12, 13):  # the real ones take gigabytes, and a stand-in GPU needs none of it
        (checkout.root / f"envs/cuda{cuda}.yaml").write_bytes((ROOT / "envs/cpu.yaml").read_bytes())
    stand_in_gpus.install(checkout, [stand_in_gpus.A100, stand_in_gpus.V100])
    checkout.study("on_gpu")
    checkout.run(*conda)
    assert [(cell["device"], cell["provenance"]["conda"]) for cell in checkout.bundle("cell")] == [
        (stand_in_gpus.A100[0], "envs/cuda13.yaml"),
        (stand_in_gpus.V100[0], "envs/cuda12.yaml"),
    ]

"""The conda environments are real, and in step with the versions that are locked for pip."""

import re
import sys
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import cards, needs

from kernelwatt.shipped import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
CONDA_NAMES = {"matplotlib-base": "matplotlib", "cupy": "cupy-cuda13x"}
CONDA_NAMES |= {"cuda-version": "cuda-toolkit"}
NOT_FOR_PIP = {"python", "pip", "ocl-icd-system", "gxx", "cuda-nvcc", "cuda-nvrtc", "libcurand-dev"}
ONLY_FOR_THE_DRIVER = {"snakemake", "snakemake-executor-plugin-slurm", "typer", "tabulate"}
ONLY_FOR_THE_DRIVER |= {"pandas", "platformdirs"}


def by_name(lines):
    found = {}
    for requirement in map(Requirement, lines):
        if not requirement.marker or requirement.marker.evaluate():
            name = canonicalize_name(requirement.name)
            found[name] = requirement.specifier & found.get(name, "")
    return found


def required(*extras):
    own = [line for extra in extras for line in PROJECT["optional-dependencies"][extra]]
    return by_name([*PROJECT["dependencies"], *own])


def locked(cuda):
    lines = (ROOT / "envs" / f"pip-{cuda}.txt").read_text().splitlines()
    return {name: str(exact).removeprefix("==") for name, exact in by_name(lines).items()}


@pytest.mark.parametrize("cuda", ["cuda12", "cuda13"])
def test_the_lock_has_an_exact_version_of_all_that_the_project_needs(cuda):
    versions = locked(cuda)
    for name, wanted in required(cuda, "mpi", "opencl", "test", "lint").items():
        assert name in versions, f"run scripts/lock: it lacks {name}"
        assert versions[name] in wanted, f"run scripts/lock: {name} must be {wanted}"


@pytest.mark.parametrize("name", ["cpu", "cuda12", "cuda13"])
def test_an_environment_has_what_its_jobs_need_and_admits_the_locked_versions(name):
    stated = yaml.safe_load((ROOT / "envs" / f"{name}.yaml").read_text())
    assert stated["channels"] == ["conda-forge"]
    lines = [
        x
        for item in stated["dependencies"]
        for x in (item["pip"] if type(item) is dict else [item])
    ]
    specs = by_name(re.sub(r" (?=\d)", "==", line) for line in lines)
    specs = {CONDA_NAMES.get(k, k): spec for k, spec in specs.items() if k not in NOT_FOR_PIP}
    cuda, left_out = ("cuda13", set()) if name == "cpu" else (name, {"jinja2", "matplotlib"})
    needed = required("mpi", "opencl", *[cuda] * (name != "cpu"))
    assert set(specs) == set(needed) - ONLY_FOR_THE_DRIVER - left_out
    assert [k for k, spec in specs.items() if locked(cuda)[k] not in spec] == []


@pytest.fixture(scope="module")
def conda(tmp_path_factory):
    needs.program("conda")
    return "--sdm", "conda", "--conda-prefix", str(tmp_path_factory.mktemp("conda"))


def test_a_plugin_runs_in_an_environment(home, conda):
    home.squares()
    [cell] = home.run(*conda)
    assert (cell["status"], cell["provenance"]["conda"]) == ("ok", "envs/cpu.yaml")
    assert "Cells: 1 current" in home.command("status", "t.yaml", "--sdm", "conda")


@pytest.mark.alone
def test_the_default_study_runs_in_the_environment_s_python(checkout, conda):
    (checkout.root / "study.yaml").write_text("{name: t, extends: default}")
    checkout.run(*conda)
    own = [cell for cell in checkout.bundle("cell") if "origin" not in cell]
    cells = [cell for cell in own if cell["device_kind"] == "cpu"]
    assert {cell["status"] for cell in cells} == {"ok"}
    assert {"mpi", "numba_cpu", "pyopencl"} <= {cell["backend"] for cell in cells}
    for provenance in (cell["provenance"] for cell in cells):
        assert provenance["conda"] == "envs/cpu.yaml"
        assert re.match(r"3\.13\.\d+ \| packaged by conda-forge", provenance["interpreter"])
        assert provenance["interpreter"] != " ".join(sys.version.split())
        assert provenance["interpreter"].startswith(provenance["versions"]["python"])
    assert "Nothing to be done" in checkout.run(*conda)
    assert "rule measure" in checkout.run("-n"), "this Python's cells are other cells"
    checkout.append("../../envs/cpu.yaml", "# edited\n")
    assert "rule measure" in checkout.run("-n", *conda)


def test_each_card_gets_the_environment_with_its_cuda(checkout, conda):
    for cuda in (12, 13):  # the real ones take gigabytes, and a stand-in card needs none of it
        (checkout.root / f"envs/cuda{cuda}.yaml").write_bytes((ROOT / "envs/cpu.yaml").read_bytes())
    cards.install(checkout, [cards.A100, cards.V100])
    checkout.study("card")
    checkout.run(*conda)
    assert [(cell["device"], cell["provenance"]["conda"]) for cell in checkout.bundle("cell")] == [
        (cards.A100[0], "envs/cuda13.yaml"),
        (cards.V100[0], "envs/cuda12.yaml"),
    ]

"""The conda environments are in step with the versions that are locked for pip."""

import re
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from kernelwatt.shipped import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
CONDA_NAMES = {"matplotlib-base": "matplotlib", "cupy": "cupy-cuda13x"}
CONDA_NAMES |= {"cuda-version": "cuda-toolkit"}
NOT_FOR_PIP = {"python", "pip", "ocl-icd-system", "gxx", "cuda-nvcc", "cuda-nvrtc", "libcurand-dev"}
ONLY_FOR_THE_DRIVER = {"snakemake", "snakemake-executor-plugin-slurm", "typer", "tabulate"}
ONLY_FOR_THE_DRIVER |= {"pandas", "platformdirs", "tqdm"}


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

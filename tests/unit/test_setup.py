"""scripts/setup, with stand-ins for pip and the NVIDIA driver."""

import errno
import json
import os
import shutil
import subprocess
import sys

import pytest
from support import driver

from kernelwatt.shipped import ROOT

WITHOUT_FLOCK = """
import fcntl, os, runpy, sys
def flock(*_):
    raise OSError({number}, os.strerror({number}))
fcntl.flock = flock
runpy.run_path("scripts/setup", run_name="__main__")
"""


@pytest.fixture
def set_up(tmp_path):
    """Return a function that runs the script, and returns the CUDA extras and the messages."""
    names = "scripts/setup", "pyproject.toml", "envs/pip-cuda12.txt", "envs/pip-cuda13.txt"
    for name in (*names, "src/kernelwatt/runtimes/cuda/probe.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    (python := tmp_path / ".venv/bin/python").parent.mkdir(parents=True)
    python.write_text('#!/bin/sh\necho "$@" >>pip.log\n')
    python.chmod(0o755)

    def run(*words, gpu=("H100", 90), version=13000):
        libraries = driver.install(tmp_path / "driver", [gpu], version=version)
        env = os.environ | {"LD_LIBRARY_PATH": libraries, "CUDA_VISIBLE_DEVICES": ""}
        command = [sys.executable, *words]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        extras = json.loads((tmp_path / ".venv/kernelwatt-setup.json").read_text())["extras"]
        assert f"-e .[{','.join(extras)}]" in (tmp_path / "pip.log").read_text()
        return [extra for extra in extras if "cuda" in extra], done.stderr

    return run


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK])
def test_it_works_without_flock_and_warns_only_while_it_installs(set_up, number):
    extras, messages = set_up("-c", WITHOUT_FLOCK.format(number=number))
    assert extras == ["cuda13"]
    assert "warning: cannot lock" in messages
    assert set_up("-c", WITHOUT_FLOCK.format(number=number)) == (["cuda13"], "")


def test_a_driver_of_cuda_11_gets_no_cuda_package(set_up):
    extras, messages = set_up("scripts/setup", gpu=("Xavier", 72), version=11040)
    assert extras == []
    assert "supports only CUDA 11" in messages


@pytest.mark.parametrize("asked", [[], ["cuda13"]])
def test_a_driver_of_cuda_12_gets_its_extra_or_a_warning(set_up, asked):
    extras, messages = set_up("scripts/setup", *asked, version=12080)
    assert extras == (asked or ["cuda12"])
    assert ("run scripts/setup cuda12" in messages) == bool(asked)


@pytest.mark.parametrize(
    ("version", "jax", "is_pinned"), [(13000, "jax", True), (12080, "jax-cuda12", False)]
)
def test_the_frameworks_suit_the_cuda(set_up, tmp_path, version, jax, is_pinned):
    set_up("scripts/setup", "jax", "torch", version=version)
    extras = json.loads((tmp_path / ".venv/kernelwatt-setup.json").read_text())["extras"]
    assert [extra for extra in extras if "jax" in extra] == [jax]
    assert ("-c envs/pip-" in (tmp_path / "pip.log").read_text()) == is_pinned

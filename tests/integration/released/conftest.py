"""These tests reach kernelwatt only as its users do: by commands, public names and files."""

import json
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import kernelwatt

DATA = Path(__file__).parents[2] / "data" / "released"
SOURCE = Path(kernelwatt.__file__).parents[1]

# Stand-ins for Slurm's commands. sinfo fills in the format that it is given last.
_SINFO = r"""
for format; do :; done
node() {
  echo "$format" | sed "s/%P/$1/; s/%c/8/; s/%X/2/; s/%Y/4/; s/%m/64000/; s/%l/2-00:00:00/;
                        s/%G/$2/; s/%f/$3/"
}
node 'compute*' '(null)' milan
node gpu gpu:a100:4 ampere
node gpu gpu:v100:4 volta
"""
_SLURM = {"sinfo": _SINFO, "scontrol": "echo 'ClusterName = test'", "squeue": ""}


class Home:
    """A copy of the released files, on a machine without a GPU."""

    def __init__(self, parent):
        self.root = shutil.copytree(DATA, parent / "released")
        self.bin = parent / "bin"
        self.bin.mkdir()
        for name, script in _SLURM.items():
            self.add_program(name, script)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("KERNELWATT_")}
        self._environment = inherited | {
            "PYTHONPATH": str(SOURCE),
            "PATH": os.pathsep.join([str(self.bin), os.environ["PATH"]]),
            "CUDA_VISIBLE_DEVICES": "",
            "XDG_CACHE_HOME": str(parent / "cache"),
            "OPENBLAS_NUM_THREADS": "1",
        }

    def add_program(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def run(self, line, *, status=0, cwd=".", module="kernelwatt", **variables):
        """Run a command line, check its exit status and return its standard output."""
        done = subprocess.run(
            [sys.executable, "-m", module, *(line.split() if isinstance(line, str) else line)],
            cwd=self.root / cwd,
            env=self._environment | variables,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == status, done.stdout[-2000:] + done.stderr[-4000:]
        return done.stdout

    def json(self, line, **options):
        return json.loads(self.run(f"{line} --json", **options))

    def contents(self, *patterns):
        return {path: path.read_bytes() for own in patterns for path in self.root.glob(own)}

    def records(self, pattern):
        """The records in every bundle and record file that matches."""
        texts = [path.read_text("utf-8") for path in sorted(self.root.glob(pattern))]
        return [json.loads(line) for text in texts for line in text.splitlines()]


def _losses(old, new, free, exact, path):
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{path}.{key} is gone"
            else:
                yield from _losses(
                    value, new[key], free, exact and key not in free, f"{path}.{key}"
                )
    elif isinstance(old, list) and isinstance(new, list):
        if exact and old and not isinstance(old[0], dict | str):
            if len(old) != len(new):
                yield f"{path} had {len(old)} items, and has {len(new)}"
            for index, pair in enumerate(zip(old, new, strict=False)):
                yield from _losses(*pair, free, exact, f"{path}[{index}]")
            return
        for index, item in enumerate(old):
            where = f"{path}[{index}]"
            if all(any(_losses(item, other, free, exact, where)) for other in new):
                each = (list(_losses(item, other, free, exact, where)) for other in new)
                yield from min(each, key=len, default=[f"{where} is gone"])
    elif not _is_kept(old, new, exact):
        yield f"{path} was {old!r:.80}, and is {new!r:.80}"


def _is_kept(old, new, exact):
    if type(old) is float and type(new) in (int, float):
        return not exact or math.isclose(old, new, rel_tol=1e-9)
    if exact:
        return type(old) is type(new) and old == new
    return old is None or type(old) is type(new)


@pytest.fixture(scope="session")
def lost():
    """List what the JSON value `old` has and `new` lacks or has changed. Additions are allowed.

    Only types count under the keys in `free`, and everywhere if `exact` is false. Lists of
    objects or of strings may be in any order.
    """
    return lambda old, new, free=(), exact=True: list(_losses(old, new, free, exact, ""))


@pytest.fixture(scope="session")
def lost_since_release(lost):
    """As `lost`, against what the release gave: the file expected/NAME.json."""

    def compare(name, new, **options):
        return lost(json.loads((DATA / "expected" / f"{name}.json").read_bytes()), new, **options)

    return compare


@pytest.fixture(scope="session")
def data():
    return DATA


@pytest.fixture
def released(tmp_path):
    return Home(tmp_path)


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    return Home(tmp_path_factory.mktemp("released"))

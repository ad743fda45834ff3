"""Load environment modules, with Lmod or Environment Modules, into this process."""

import os
import subprocess
from collections.abc import Sequence

# `module` is a shell function, which does not survive every shell on the way to a job.
_SCRIPT = r"""
{
  type module || . "${MODULESHOME-}/init/bash" || . /etc/profile
} >/dev/null 2>&1
module load "$@" >&2 && env -0
"""


class Unloaded(Exception):
    """Says what the module system said."""


def load(names: Sequence[str]) -> None:
    """They bring compilers, MPI and profilers. Python's packages stay those that were planned."""
    if not names:
        return
    reply = subprocess.run(["bash", "-c", _SCRIPT, "bash", *names], capture_output=True)
    if reply.returncode:
        said = " ".join(reply.stderr.decode(errors="replace").split())
        raise Unloaded(f"could not load the modules {' '.join(names)}: {said}")
    loaded = dict(os.fsdecode(pair).partition("=")[::2] for pair in reply.stdout.split(b"\0")[:-1])
    for name in {*loaded, *os.environ}:
        if name.startswith("PYTHON"):
            continue
        if name in loaded:
            os.environ[name] = loaded[name]
        else:
            del os.environ[name]

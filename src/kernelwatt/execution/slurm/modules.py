"""Load environment modules, with Lmod or Environment Modules, into this process."""

import os
import subprocess
from collections.abc import Sequence

# `module` is a shell function. A job may not inherit it, so the script defines it if it is missing.
_SCRIPT = r"""
{
  type module || . "${MODULESHOME-}/init/bash" || . /etc/profile
} >/dev/null 2>&1
module load "$@" >&2 && env -0
"""


class ModuleLoadError(Exception):
    """Raised when `module load` fails. The message includes that command's own."""


def load(names: Sequence[str]) -> None:
    """Load the modules and copy the resulting environment into os.environ.

    Modules provide compilers, MPI and profilers. Variables that start with PYTHON are left alone,
    so that cells run with the Python packages for which they were planned.
    """
    if not names:
        return
    reply = subprocess.run(["bash", "-c", _SCRIPT, "bash", *names], capture_output=True)
    if reply.returncode:
        reason = " ".join(reply.stderr.decode(errors="replace").split())
        raise ModuleLoadError(f"could not load the modules {' '.join(names)}: {reason}")
    loaded = dict(os.fsdecode(pair).partition("=")[::2] for pair in reply.stdout.split(b"\0")[:-1])
    for name in {*loaded, *os.environ}:
        if name.startswith("PYTHON"):
            continue
        if name in loaded:
            os.environ[name] = loaded[name]
        else:
            del os.environ[name]

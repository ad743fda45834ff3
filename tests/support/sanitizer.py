"""Run a module of these helpers under compute-sanitizer."""

import os
import subprocess
import sys
from pathlib import Path

from kernelwatt.shipped import PACKAGE
from support import needs


def assert_clean(tool, module, *arguments):
    sanitizer = needs.program("compute-sanitizer"), "--error-exitcode=1", f"--tool={tool}"
    paths = [str(PACKAGE.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    reply = subprocess.run(
        [*sanitizer, sys.executable, "-m", module, *arguments],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
        capture_output=True,
        text=True,
    )
    assert reply.returncode == 0, reply.stdout[-3000:] + reply.stderr[-3000:]
    assert " 0 errors" in reply.stdout or "(0 errors, 0 warnings)" in reply.stdout

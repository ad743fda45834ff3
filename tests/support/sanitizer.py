"""Run one of the support modules under compute-sanitizer."""

import os
import subprocess
import sys

from support import needs
from support.paths import TESTS, importing_from


def assert_clean(tool, module, *arguments):
    sanitizer = needs.program("compute-sanitizer"), "--error-exitcode=1", f"--tool={tool}"
    reply = subprocess.run(
        [*sanitizer, sys.executable, "-m", module, *arguments],
        cwd=TESTS,
        env=os.environ | importing_from(),
        capture_output=True,
        text=True,
    )
    assert reply.returncode == 0, reply.stdout[-3000:] + reply.stderr[-3000:]
    assert " 0 errors" in reply.stdout or "(0 errors, 0 warnings)" in reply.stdout

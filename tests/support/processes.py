"""Child processes of a test."""

import os
import shlex
import subprocess
import sys

from support.paths import TESTS, importing_from


def python(*arguments, **variables):
    """Run this Python with more environment variables, and return what it printed."""
    env = os.environ | importing_from() | variables
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=TESTS, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def script(folder, body):
    """Write a shell script, and return its path as a shell's word."""
    path = folder / "my launcher"
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return shlex.quote(str(path))

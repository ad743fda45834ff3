"""Run a tool, such as a compiler, to read its version or its capabilities."""

import subprocess


def output_of(*command: str) -> str:
    """Return the command's standard output, or "" if it cannot start or takes over 30 seconds."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.strip()

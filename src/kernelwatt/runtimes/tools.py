"""Ask a program about itself."""

import subprocess


def output_of(*command: str) -> str:
    """What it prints, or "" if it cannot be run."""
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=30).stdout.strip()
    except (OSError, subprocess.TimeoutExpired):
        return ""

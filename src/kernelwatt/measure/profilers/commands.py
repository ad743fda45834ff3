"""How each profiler is run, and what its complaints mean."""

import os
import re
import subprocess
from pathlib import Path

from kernelwatt.api.errors import BadInput
from kernelwatt.measure.profilers.ncu_csv import METRICS

VERSION = 1
"""Part of a profile's source hash, as the options are. Raise it when a summary would change."""

SUFFIXES = {"nsys": ".nsys-rep", "nvprof": ".nvvp", "ncu": ".ncu-rep"}
OPTIONS = {
    "nsys": [
        *("profile", "--trace=cuda,nvtx", "--sample=none", "--cpuctxsw=none"),
        *("--capture-range=cudaProfilerApi", "--capture-range-end=stop", "--output"),
    ],
    "nvprof": ["--profile-from-start", "off", "--export-profile"],
    "ncu": [
        *("--profile-from-start", "off", "--clock-control", "none"),
        *("--section", "SpeedOfLight", "--section", "Occupancy", "--section", "LaunchStats"),
        *("--metrics", ",".join(names[0] for names in METRICS.values()), "--export"),
    ],
}
_SKIP_REASONS = {
    "ERR_NVGPUCTRPERM": (
        "may not read the card's counters (ERR_NVGPUCTRPERM): run it as root, or have the nvidia"
        " module loaded with NVreg_RestrictProfilingToAdminUsers=0"
    ),
    "driver resource was unavailable": (
        "cannot get the card's counters while another tool has them: try `dcgmi profile --pause`"
    ),
    "Failed to (open|create).* lock file": (
        "cannot take its lock file, which another user owns: set TMPDIR to a folder of yours"
    ),
    "[Ii]mporter (binary|error)|libdw": (
        "cannot turn its capture into a report: install libdw (apt install libdw1)"
    ),
    "not supported (on|for|with)|LibraryNotLoaded|not compatible with|ERR_NVGPU": (
        "does not support this card, driver or virtual machine: install a version that does"
    ),
}


def around(name: str, path: str, report: Path) -> list[str]:
    """The start of a command line that profiles the rest of it into `report`."""
    return [path, *OPTIONS[name], str(report).replace("%", "%%")]


def skip_reason_in(name: str, said: str) -> str:
    """What to do, if the tool said that it cannot work here."""
    known = (advice for pattern, advice in _SKIP_REASONS.items() if re.search(pattern, said))
    return next((f"{name} {advice}" for advice in known), "")


def export(name: str, path: str, report: Path, output: Path) -> None:
    """Turn a native report into what we can read: SQLite from nsys, and CSV from the others."""
    source, target = str(report.absolute()), str(output.absolute()).replace("%", "%%")
    options = {
        "nsys": ["export", "--type=sqlite", "--output", str(output.absolute()), source],
        "nvprof": ["--import-profile", source, "--csv", "--log-file", target],
        "ncu": ["--import", source, "--csv", "--page", "raw", "--print-units", "base"],
    }
    done = subprocess.run(
        [path, *options[name]], capture_output=True, env=os.environ | {"LC_ALL": "C"}
    )
    if name == "ncu":
        output.write_bytes(done.stdout)
    if done.returncode or not output.exists():
        said = " ".join((done.stderr or done.stdout).decode(errors="replace").split())[-300:]
        raise BadInput(f"{name} cannot open it; is it cut off, or from a newer {name}? ({said})")

"""Build a backend's library. A failure is left for the cells that need it to report."""

import subprocess
from pathlib import Path

from kernelwatt.catalog import sources
from kernelwatt.measure.job import Build
from kernelwatt.records.files import write_whole
from kernelwatt.runtimes import compiling
from kernelwatt.shipped import PACKAGE


def build(spec: Build) -> str:
    """Returns the compiler's complaints, or "" if the library was built."""
    library = Path(spec["library"])
    try:
        files = {name: (PACKAGE / name).read_bytes() for name in spec["sources"]}
        if changed := sources.changed(spec["sources"]):
            complaints = f"error: {changed[0]} changed during the run"
        else:
            built = compiling.build(spec["compiler"], spec["flags"], spec["main"], files)
            write_whole(library, built)
            return ""
    except subprocess.CalledProcessError as error:
        complaints = str(error.stdout) or str(error)
    except OSError as error:
        complaints = str(error)
    write_whole(library.with_suffix(".log"), complaints.encode())
    return complaints


def build_if_missing(spec: Build) -> str:
    return "" if Path(spec["library"]).exists() else build(spec)


def failure(spec: Build) -> str:
    """Why the library is missing, or "" if it is there."""
    library = Path(spec["library"])
    if library.exists():
        return ""
    log = library.with_suffix(".log")
    lines = log.read_text().splitlines() if log.exists() else []
    errors = [line for line in lines if "error" in line or "fatal" in line]
    return f"the build failed: {(errors or lines or ['it left no library'])[0]}"

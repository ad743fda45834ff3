"""Build a backend's library. A failure is left for the cells that need it to report."""

import os
import re
import subprocess
from pathlib import Path

from kernelwatt.catalog import sources
from kernelwatt.catalog.plugin import at
from kernelwatt.measure.job import Build
from kernelwatt.records.files import write_atomically
from kernelwatt.records.schema import PLUGIN_PREFIX
from kernelwatt.runtimes import compiling

_NEST = "_plugin_/"


def build(spec: Build) -> str:
    """Returns the compiler's complaints, or "" if the library was built."""
    library, plugins = Path(spec["library"]), at(spec["plugins"])
    try:
        files = {name: sources.locate(name, plugins).read_bytes() for name in spec["sources"]}
        if changed := sources.changed(spec["sources"], plugins):
            complaints = f"error: {changed[0]} changed during the run"
        else:
            write_atomically(library, _of_plugin(spec, files) if plugins else _of_ours(spec, files))
            return ""
    except subprocess.CalledProcessError as error:
        complaints = str(error.stdout) or str(error)
        if plugins:
            complaints = re.sub(f"(?:{_NEST})+", lambda _: f"{plugins[0].folder}/", complaints)
    except OSError as error:
        complaints = str(error)
    write_atomically(library.with_suffix(".log"), complaints.encode())
    return complaints


def _of_ours(spec: Build, files: dict[str, bytes]) -> bytes:
    return compiling.build(spec["compiler"], spec["flags"], spec["main"], files)


def _of_plugin(spec: Build, files: dict[str, bytes]) -> bytes:
    """Its folder is copied as deep as its includes climb."""
    own = {
        name.partition("/")[2]: content
        for name, content in files.items()
        if name.startswith(PLUGIN_PREFIX)
    }
    home = _NEST * (1 + max(name.split("/").count("..") for name in own))
    copies = {os.path.normpath(home + name): content for name, content in own.items()}
    if header := files.get(sources.HEADER_SOURCE):
        copies[f"include/{sources.HEADER}"] = header
    options = [*spec["flags"], f"-I{home}", "-Iinclude"]
    return compiling.build(spec["compiler"], options, home + spec["main"].partition("/")[2], copies)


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

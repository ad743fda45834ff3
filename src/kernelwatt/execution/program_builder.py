"""Copy a program's sources into results/builds, and run its build commands there.

Each try has a folder of its own, which never moves, because a build may embed its path. A link to
that folder is made last. So a killed build is never used, and nodes can build at the same time.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path
from typing import IO

from kernelwatt.api.errors import describe_disk_error
from kernelwatt.catalog.programs import tools
from kernelwatt.catalog.programs.definition import SourceFiles
from kernelwatt.execution import disk, process_tree
from kernelwatt.measure.job import ProgramBuild
from kernelwatt.records.files import write_atomically
from kernelwatt.records.schema import Outcome, Status

MAX_OUTPUT_BYTES = 2**18
"""How much of a build's output is kept."""
MAX_REASON = 350
"""This leaves room in a record's reason to say that the build was the reference's."""

# A make that started kernelwatt would pass its own options on in these.
_CLEARED = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "GNUMAKEFLAGS")
_ERROR = re.compile(r"\b(error|fatal)\b|undefined reference|cannot find", re.IGNORECASE)
_LACKS_FILE = re.compile(r"cannot find|No such file|not found|No rule to make")
_NOT_FOUND = re.compile(
    r"(?<![\w.+-])([\w.+-]+): (?:No such file or directory|(?:[Cc]ommand )?not found)$", re.M
)


class _Failed(Exception):
    """The build cannot go on. The message says why."""

    def __init__(self, cause: str, status: Status = "failed") -> None:
        super().__init__(cause)
        self.status = status


def build(spec: ProgramBuild) -> str:
    """Build the program. Return its output if that fails, and otherwise ""."""
    link = Path(spec["output"])
    attempt = link.with_name(uuid.uuid4().hex[:8])
    folder = _working_folder(attempt, spec["sources"])
    folder.mkdir(parents=True)
    with tempfile.TemporaryFile("a+", errors="replace") as log:
        try:
            if spec["sources"]:
                _copy(spec["sources"], folder)
            for words in spec["commands"]:
                _run(words, folder, spec, log)
        except _Failed as failure:
            output = _shortened(log).replace(f"{folder}/", "")
            disk.check(attempt)  # a full disk is not the build's fault
            shutil.rmtree(attempt, ignore_errors=True)
            outcome = _outcome(failure, output, spec)
            write_atomically(link.with_name("failure.json"), json.dumps(outcome).encode())
            write_atomically(link.with_name("build.log"), output.encode())
            return f"{output}\nerror: {failure}\n"
        write_atomically(link.with_name("build.log"), _shortened(log).encode())
    try:
        link.symlink_to(folder.relative_to(link.parent))
    except FileExistsError:  # another node was quicker
        shutil.rmtree(attempt, ignore_errors=True)
    return ""


def rebuild(spec: ProgramBuild) -> str:
    """Remove every earlier try, and call `build`. Nothing else may be using this build."""
    link = Path(spec["output"])
    link.unlink(missing_ok=True)
    shutil.rmtree(link.parent, ignore_errors=True)
    return build(spec)


def failure(spec: ProgramBuild) -> Outcome | None:
    """Return the outcome of the cells that need this build, unless it has succeeded."""
    link = Path(spec["output"])
    if link.exists():
        return None
    with suppress(OSError, ValueError):
        outcome: Outcome = json.loads(link.with_name("failure.json").read_bytes())
        return outcome
    return Outcome(status="failed", reason="the build did not finish")


def _working_folder(attempt: Path, sources: SourceFiles | None) -> Path:
    """Return where the commands run: so deep that a source such as ../common/a.h stays inside."""
    names = [*sources["digests"], *sources["subfolders"]] if sources else []
    return attempt.joinpath(*["_"] * max((Path(n).parts.count("..") for n in names), default=0))


def _copy(sources: SourceFiles, folder: Path) -> None:
    """Copy the files with their times, by which `make` decides what to generate again."""
    for name in sources["subfolders"]:
        (folder / name).mkdir(parents=True, exist_ok=True)
    executables = set(sources["executables"])
    for name, planned in sources["digests"].items():
        original, copy = Path(os.path.normpath(Path(sources["folder"], name))), folder / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        try:
            shutil.copyfile(original, copy)
            times = original.stat()
            with copy.open("rb") as file:  # hash the very bytes that will be built
                found = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            if describe_disk_error(error) and not isinstance(error, PermissionError):
                raise
            found = ""
        if found != planned:
            raise _Failed(f"{name} changed during the run, or can no longer be read")
        copy.chmod(0o755 if name in executables else 0o644)
        os.utime(copy, ns=(times.st_atime_ns, times.st_mtime_ns))


def _run(words: list[str], folder: Path, spec: ProgramBuild, log: IO[str]) -> None:
    shown = shlex.join(words)
    shown = shown if len(shown) <= 60 else f"{shown[:57]}..."
    try:
        variables = _variables(spec, folder)
        status = process_tree.run(words, log, variables, spec["timeout_s"], folder=folder)
    except subprocess.TimeoutExpired:
        limit = f"after {spec['timeout_s']:g} s (a longer timeout_s allows more)"
        raise _Failed(f"the build hung: `{shown}` was stopped {limit}", "timeout") from None
    if status < 0:
        cause = f"{-status} ({signal.strsignal(-status)})"
        raise _Failed(f"the build failed: `{shown}` crashed with signal {cause}")
    if status:
        raise _Failed(f"the build failed: `{shown}` exited with status {status}")


def _variables(spec: ProgramBuild, folder: Path) -> dict[str, str]:
    """Return the build's environment. Its messages are in English, so that they can be read."""
    kept = {name: value for name, value in os.environ.items() if name not in _CLEARED}
    # A script that goes to the top of its git repository would otherwise reach the user's folder.
    place = {"PWD": str(folder), "GIT_CEILING_DIRECTORIES": str(Path(spec["output"]).parent)}
    return kept | place | {"LANGUAGE": "en", "LC_MESSAGES": "C"} | spec["env"]


def _shortened(log: IO[str]) -> str:
    """Return a build's output, without the middle if it is long."""
    size = os.fstat(log.fileno()).st_size
    starts = (0, size - MAX_OUTPUT_BYTES // 2) if size > MAX_OUTPUT_BYTES else (0,)
    parts = (os.pread(log.fileno(), MAX_OUTPUT_BYTES // len(starts), start) for start in starts)
    return b"\n[...]\n".join(parts).decode(errors="replace")


def _wanted_but_left_out(output: str, sources: SourceFiles | None) -> str:
    """Return the name of a file that was not copied and that a build says it lacks, or ""."""
    complaints = "\n".join(filter(_LACKS_FILE.search, output.splitlines()))
    words = {Path(word).name for word in re.findall(r"[\w./+-]+", complaints)}
    for name in sources["left_out"] if sources else ():
        option = re.sub(r"^lib(.+?)\.(a|so).*", r"-l\1", Path(name).name)
        if words & {Path(name).name, option}:
            return name
    return ""


def _outcome(failure: _Failed, output: str, spec: ProgramBuild) -> Outcome:
    """Describe a failure by its cause, its first error and the end of its output."""
    cause, search_path = str(failure), _variables(spec, Path()).get("PATH", os.defpath)
    is_not_found = "status 127" in cause or "Error 127" in output  # from a shell, or from make
    for name in _NOT_FOUND.findall(output) if is_not_found else ():
        if tools.is_known(name) and not tools.locate(name, search_path):
            return Outcome(status="skipped", reason=f"found no {name}")
    if name := _wanted_but_left_out(output, spec["sources"]):
        cause += f" ({name} was taken for a build's product: to copy it, name it in `sources`)"
    text = " ".join(output.split())
    room = max(MAX_REASON - len(cause) - len(". Its output ends: ..."), 60)
    errors = (" ".join(line.split()) for line in output.splitlines() if _ERROR.search(line))
    if (first := next(errors, "")[: room * 2 // 3]) and first not in text[-room:]:
        cause, room = f"{cause}: {first}", room - len(first) - 2
    ending = text if len(text) <= room else f"...{text[-room:]}"
    reason = cause + f". Its output ends: {ending}" * bool(text)
    return Outcome(status=failure.status, reason=reason)

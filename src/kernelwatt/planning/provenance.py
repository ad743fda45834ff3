"""Describe the code and the machine for a record, leaving out the user's name and folders."""

import getpass
import json
import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from kernelwatt import __version__, shipped
from kernelwatt.measure.job import Remote
from kernelwatt.records.schema import Provenance
from kernelwatt.runtimes.host import cpu

MAX_REASON_LENGTH = 400

_ABSOLUTE_PATH = re.compile(r"""(?:(?<![\w.~>/}])|(?<=-[IL]))/[^/\s]+/[^\s:,;='"]*""")


@cache
def common() -> Provenance:
    """Return the provenance that all records of this process share."""
    system = f"{platform.system()} {platform.machine()}"
    return Provenance(kernelwatt=__version__, commit=_commit(), system=system, host_cpu=cpu.model())


def of_remote(remote: Remote) -> Provenance:
    """Return the provenance of the conda environment or the node that a job runs in."""
    found = Provenance()
    if remote["conda"]:
        found["conda"] = f"envs/{remote['conda']}.yaml"
    if remote["modules"]:
        found["modules"] = publishable(os.environ.get("LOADEDMODULES", "").replace(":", " "))
    if remote["is_queued"]:
        found["slurm"] = "exclusive node" if remote["is_exclusive"] else "node may be shared"
    return found


def publishable(reason: str, plugins: Iterable[Path] = ()) -> str:
    """Shorten a message to one line for a record, and remove this user's folders and name."""
    reason = " ".join(_without_user(reason, plugins).split())
    return reason if len(reason) <= MAX_REASON_LENGTH else reason[: MAX_REASON_LENGTH - 3] + "..."


def file_name(name: str) -> str:
    """Return a file's name for a record or a report, with escapes for bytes that are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


def without_paths(word: str) -> str:
    """Return a word of a command for a record. An absolute path keeps only its last part."""

    def shortened(found: re.Match[str]) -> str:
        top, name = found[0].split("/")[1], Path(found[0]).name
        is_path = top not in ("dev", "proc", "sys") and os.path.isdir(f"/{top}")  # noqa: PTH112
        return f".../{name}" if is_path else found[0]  # it may be a pattern, as in sed's /a/d

    if "/" not in word:
        return file_name(word)
    word = _without_user(word, ())
    if word.startswith("/") and os.path.exists(word):  # noqa: PTH110 (it may hold spaces)
        return word if word.startswith("/dev/") else f".../{Path(word).name}"
    return _ABSOLUTE_PATH.sub(shortened, word)


def _without_user(reason: str, plugins: Iterable[Path]) -> str:
    folders = {plugin: plugin.name for plugin in plugins}
    folders |= {shipped.PACKAGE: "kernelwatt", Path(sys.prefix): "<python>", Path.cwd(): "."}
    with suppress(RuntimeError):
        folders[Path.home()] = "~"
    for folder in sorted(folders, key=lambda folder: -len(str(folder))):
        if folder.name:
            short = folders[folder].replace("\\", r"\\")
            reason = re.sub(rf"{re.escape(str(folder))}(?!\w)", short, reason)
    with suppress(KeyError, OSError):
        reason = re.sub(rf"(?<=/){re.escape(getpass.getuser())}\b", "<user>", reason)
    return reason.encode(errors="replace").decode()


def _commit() -> str | None:
    if not shipped.IN_CHECKOUT:
        with suppress(metadata.PackageNotFoundError):
            origin = metadata.distribution("kernelwatt").read_text("direct_url.json") or "{}"
            return json.loads(origin).get("vcs_info", {}).get("commit_id") or None
    elif (shipped.ROOT / ".git").exists():
        return commit_in(shipped.ROOT / "src")
    return None


@cache
def commit_in(folder: Path) -> str | None:
    """Return the git commit of a folder, or None if git tracks nothing in it.

    It ends in "-modified" if any file has changed, other than those that a run writes.
    """
    with suppress(OSError, subprocess.CalledProcessError):
        if _git(folder, "ls-files", "."):
            paths = ".", ":!results", ":!reports", ":!.snakemake"
            modified = _git(folder, "--no-optional-locks", "status", "--porcelain", *paths)
            return _git(folder, "rev-parse", "HEAD") + ("-modified" if modified else "")
    return None


def _git(folder: Path, *arguments: str) -> str:
    command = ["git", "-C", str(folder), "-c", "core.quotePath=true", *arguments]
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout.strip()

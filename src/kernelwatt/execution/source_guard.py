"""Accept a cell's outcome only if its process ran the bytes that its record names."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

from kernelwatt.catalog import contents, folders, sources, third_party
from kernelwatt.execution import fork_servers
from kernelwatt.execution.file_watch import FileWatch
from kernelwatt.measure.job import Job, plugins_of
from kernelwatt.records.schema import PLUGIN_PREFIX, Outcome, Record
from kernelwatt.shipped import PACKAGE

MODIFIED = "modified"
"""What a record has in place of the digest of a file that was written after planning."""

logger = logging.getLogger(__name__)


def run(job: Job, process: Callable[[], Outcome], log: IO[str]) -> tuple[Outcome, dict[str, str]]:
    """Call `process` while watching the job's sources, input files and editable packages.

    The cell fails if one of them has other bytes at any time. If one was written and its bytes in
    between are unknown, the cell is run once more. A data file in a folder that the code merely
    names may be the plugin's own output, so a change there makes the record stale instead.

    Returns:
        The outcome, and the digest of each source that differs from the plan's, by name.
    """
    saved_before: set[Path] = set()
    data = _guessed_data(job)
    for is_last_try in (False, True):
        names, digests = _files(job)
        with FileWatch(digests, [PACKAGE, *(own.folder for own in plugins_of(job))]) as watch:
            changed = [names[path] for path in sorted(watch.changed - data.keys())]
            if changed := changed + _changed_packages(job):
                return failure(changed[0]), {}
            unchecked = _prepare_caches(job, watch)
            added = _added_files(job)
            outcome = process()
        # A file that is saved in both tries is one that the cell itself generates.
        modified = {data[path]: MODIFIED for path in watch.changed & data.keys()}
        unsure = watch.unexplained | (watch.saved_quickly - saved_before)
        edited = watch.changed - data.keys()
        suspects = edited or unsure - watch.changed
        if suspects or modified:  # the cache may hold code that was compiled from other bytes
            shutil.rmtree(job["compile_cache"], ignore_errors=True)
            fork_servers.stop_all()
        with suppress(OSError):
            unchecked.unlink()
        if not suspects:
            if unplanned := added | _added_files(job) | modified:
                logger.warning(
                    "%s was written during the run, so the next run measures its cell again. If the"
                    " backend only writes it, exclude it with a '!' pattern in `sources`.",
                    min(unplanned).removeprefix(PLUGIN_PREFIX),
                )
            return outcome, unplanned
        if edited or is_last_try:
            break
        saved_before = watch.saved
        print(f"{names[min(suspects)]} was written during the run: repeating the cell", file=log)
        log.flush()
    return failure(names[min(suspects)]), {}


def with_added_files(record: Record, added: dict[str, str]) -> Record:
    """Return a record that also names the sources which appeared or changed after planning.

    The cell may have read them, so the record gets a source hash of its own, and is stale.
    """
    if not added:
        return record
    provenance, short = record["provenance"].copy(), {k: v[:8] for k, v in added.items()}
    provenance["sources"] = provenance["sources"] | short
    provenance["code"] = provenance["code"] | dict.fromkeys(added, MODIFIED)
    source_hash = _hash([record["source_hash"], sorted(added.items())])
    return {**record, "source_hash": source_hash, "provenance": provenance}


def failure(name: str) -> Outcome:
    """Return the outcome of a cell whose file of this name has changed."""
    return Outcome(status="failed", reason=f"{name} changed during the run")


def _files(job: Job) -> tuple[dict[Path, str], dict[Path, str]]:
    """Return each file's name for messages, and the digest that it must have."""
    names, digests = {}, {}
    for top, package in (job["plugin"]["editable"] if job["plugin"] else {}).items():
        for path in third_party.code_files(map(Path, package["places"])):
            names[path], digests[path] = top, contents.digest(path)
    for parameter, path in ((key, Path(text)) for key, text in job["inputs"].items()):
        file = job["record"]["params"][parameter]
        names[path], digests[path] = file["file"], file["sha256"]
    for name, digest in job["sources"].items():
        path = _path(name, job)
        names[path], digests[path] = name.removeprefix(PLUGIN_PREFIX), digest
    return names, digests


def _guessed_data(job: Job) -> dict[Path, str]:
    """Return the name of each data file that counts only because a folder or a command names it."""
    guessed = job["sources"].keys() - job["plugin"]["importable"] if job["plugin"] else set()
    return {
        _path(name, job): name
        for name in guessed
        if name.startswith(PLUGIN_PREFIX) and not folders.is_code(Path(name))
    }


def _path(name: str, job: Job) -> Path:
    return Path(os.path.normpath(sources.locate(name, plugins_of(job))))


def _changed_packages(job: Job) -> list[str]:
    """Return the editable packages whose files are not those that the planner read."""
    packages = job["plugin"]["editable"] if job["plugin"] else {}
    return [top for top, package in packages.items() if not third_party.is_unchanged(package)]


def _prepare_caches(job: Job, watch: FileWatch) -> Path:
    """Remove compiled code that may come from other bytes.

    Return a file that marks the compile cache as unchecked. A killed run leaves that file behind,
    and the cache is then kept only if no source has been written since.
    """
    for path in watch.stamps:
        is_harness = path.is_relative_to(PACKAGE) and not path.is_relative_to(PACKAGE / "workloads")
        if path.suffix == ".py" and not is_harness:
            contents.remove_outdated_bytecode(path)
    unchecked, state = Path(f"{job['compile_cache']}.unchecked"), _hash(list(watch.stamps.values()))
    with suppress(OSError):
        if unchecked.read_text() != state:
            shutil.rmtree(job["compile_cache"])
    with suppress(OSError):  # then nothing can be cached there either
        unchecked.parent.mkdir(parents=True, exist_ok=True)
        unchecked.write_text(state)
    return unchecked


def _added_files(job: Job) -> dict[str, str]:
    """Return the digests of the plugins' files that planning would find now, but did not."""
    if not job["plugin"]:
        return {}
    sources.forget_folders()
    roots = [sources.file_named(name, plugins_of(job)) for name in job["plugin"]["roots"]]
    found = sources.follow(roots, only_plugins=True).digests
    return {name: digest for name, digest in found.items() if name not in job["sources"]}


def _hash(values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]

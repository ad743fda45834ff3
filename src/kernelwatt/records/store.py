"""Save and load the record files in results/records.

Each file has a checksum, which reveals damage that still leaves valid JSON.
"""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from kernelwatt.records.codec import UnreadableRecord, decode, encode
from kernelwatt.records.files import write_atomically
from kernelwatt.records.schema import Record

FOLDER = Path("results", "records")


def path_of(name: str) -> Path:
    """Return the path of the named record's file, which may not exist."""
    return FOLDER / f"{name}.json"


def names() -> list[str]:
    """Return the names of all stored records, sorted."""
    files = sorted(path.name for path in FOLDER.glob("*.json"))  # paths are slow to compare
    return [name.removesuffix(".json") for name in files]


def refresh() -> None:
    """List the folder again, because NFS otherwise remembers that a file was missing."""
    with suppress(FileNotFoundError):
        list(FOLDER.iterdir())


def save(name: str, record: Record) -> None:
    """Write the record atomically with its checksum, replacing any record of that name."""
    with_checksum = {**record, "checksum": _checksum(name, record)}
    write_atomically(path_of(name), f"{encode(with_checksum)}\n".encode())


def load(name: str) -> Record | None:
    """Return the named record, or None if it is missing. A damaged one raises UnreadableRecord."""
    try:
        record: dict[str, Any] = dict(decode(path_of(name).read_bytes()))
    except FileNotFoundError:
        return None
    if record.pop("checksum", None) != _checksum(name, record):
        raise UnreadableRecord("its checksum does not match")
    return cast(Record, record)


def load_if_valid(name: str) -> Record | None:
    """Return the named record, or None if it is missing or damaged."""
    try:
        return load(name)
    except UnreadableRecord:
        return None


def _checksum(name: str, record: Mapping[str, Any]) -> str:
    """Hash the record with its name, so that a renamed file cannot pass for another cell's."""
    return hashlib.sha256((name + encode(record)).encode()).hexdigest()

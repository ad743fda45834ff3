"""The record files under results/records. A checksum shows damage that is still valid JSON."""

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
    return FOLDER / f"{name}.json"


def names() -> list[str]:
    files = sorted(path.name for path in FOLDER.glob("*.json"))  # paths are slow to compare
    return [name.removesuffix(".json") for name in files]


def refresh() -> None:
    """NFS remembers that a file was missing, until its folder is read again."""
    with suppress(FileNotFoundError):
        list(FOLDER.iterdir())


def save(name: str, record: Record) -> None:
    sealed = {**record, "checksum": _checksum(name, record)}
    write_atomically(path_of(name), f"{encode(sealed)}\n".encode())


def load(name: str) -> Record | None:
    """None if there is no such record. Raises Unreadable if it is damaged."""
    try:
        record: dict[str, Any] = dict(decode(path_of(name).read_bytes()))
    except FileNotFoundError:
        return None
    if record.pop("checksum", None) != _checksum(name, record):
        raise UnreadableRecord("its checksum does not match")
    return cast(Record, record)


def load_if_valid(name: str) -> Record | None:
    try:
        return load(name)
    except UnreadableRecord:
        return None


def _checksum(name: str, record: Mapping[str, Any]) -> str:
    """It covers the name too, so that a record cannot pass for another cell's."""
    return hashlib.sha256((name + encode(record)).encode()).hexdigest()

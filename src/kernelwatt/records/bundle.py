"""A bundle: records in one .jsonl file, a line each."""

import codecs
from collections.abc import Iterable
from pathlib import Path

from kernelwatt.api.errors import BadInput
from kernelwatt.records.codec import UnreadableRecord, decode, encode
from kernelwatt.records.schema import Record


def dump(records: Iterable[Record]) -> bytes:
    return "".join(f"{encode(record)}\n" for record in records).encode()


def read(path: Path) -> list[Record]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # PowerShell's `>`
        content = content.decode("utf-16", errors="replace").encode()
    records = []
    for number, line in enumerate(content.splitlines(), start=1):
        if line := line.removeprefix(codecs.BOM_UTF8).strip():
            try:
                records.append(decode(line))
            except UnreadableRecord as error:
                raise BadInput(f"{path}:{number}: this record is unreadable: {error}") from None
    if not records:
        raise BadInput(f"{path}: holds no records")
    return records

"""Read and write bundles: .jsonl files that hold one record on each line."""

import io
import os
from collections.abc import Iterable
from pathlib import Path

from kernelwatt import text
from kernelwatt.api.errors import BadInput
from kernelwatt.records.codec import UnreadableRecord, decode, encode
from kernelwatt.records.schema import Record


def dump(records: Iterable[Record]) -> bytes:
    """Return the content of a bundle that holds these records."""
    return "".join(f"{encode(record)}\n" for record in records).encode()


def read(path: Path) -> list[Record]:
    """Return the records of a bundle, or of the bundle in a report's folder.

    Raises:
        BadInput: It has no records, or a line is unreadable.
    """
    if os.path.isfile(inside := path / "records.jsonl"):  # noqa: PTH113
        path = inside
    try:
        content = text.decode(path.read_bytes())
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeError as error:
        raise BadInput(f"{path}: {error}") from None
    records = []
    # str.splitlines() would also split at characters such as U+2028, which JSON strings may hold.
    for number, line in enumerate(io.StringIO(content, newline=None), start=1):
        # Bundles that were concatenated may each start with a byte-order mark.
        if line := line.removeprefix("\ufeff").strip():
            try:
                records.append(decode(line))
            except UnreadableRecord as error:
                raise BadInput(f"{path}:{number}: this record is unreadable: {error}") from None
    if not records:
        raise BadInput(f"{path}: holds no records")
    return records

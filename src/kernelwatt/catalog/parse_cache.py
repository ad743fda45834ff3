"""Keep what parsing a source file gave from one run to the next, as that is most of planning.

A result is found by the bytes that it came from, so an edit can only miss the cache.
"""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from kernelwatt.records.files import write_atomically

T = TypeVar("T")
PATH = Path("results", "runs", "parsed.json")

_used: dict[str, Any] = {}


def parsed(question: str, content: bytes, parse: Callable[[], T]) -> T:
    """Return `parse()`, which must give JSON's types and depend only on the first two arguments."""
    key = hashlib.sha256(_parsers() + ascii(question).encode() + content).hexdigest()
    if key not in _used:
        _used[key] = _stored()[key] if key in _stored() else parse()
    result: T = _used[key]
    return result


def save() -> None:
    """Store the results that this process has used, if any of them is new."""
    if _used.keys() - _stored().keys():
        write_atomically(PATH, json.dumps(_used).encode())


@cache
def _parsers() -> bytes:
    """Return a hash of the code that parses, so that another kernelwatt's results are not used."""
    paths = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()


@cache
def _stored() -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(PATH.read_bytes()))
    return {}

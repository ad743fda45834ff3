"""Load the records that a forecast is based on, quickly however large the store is.

The records are not validated, because a bad one can only spoil an estimate.
"""

import json
import math
from contextlib import suppress
from functools import cache
from itertools import chain, islice, zip_longest

from kernelwatt import shipped
from kernelwatt.records import store
from kernelwatt.records.schema import Record

MAX_RECORDS, MIN_PER_BACKEND = 400, 4
"""About how many stored records are read in all, and the smallest quota for one backend."""
JOB_OVERHEAD_S = 0.06
"""The time that Snakemake and the worker take between one cell's process and the next."""
DAMAGED_RECORD_ERRORS = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)
"""The exceptions that using a damaged record can raise."""


def stored_records(names: list[str]) -> dict[str, Record]:
    """Return, by name, a sample of the stored records that are most like the named ones.

    They have the same backends, and the same or the nearest sizes.
    """
    wanted, in_store = _by_backend(names), _by_backend(store.names())
    quota = max(MAX_RECORDS // max(len(wanted), 1), MIN_PER_BACKEND)
    found, exact = {}, set(names)
    for backend, sizes in wanted.items():
        stored_sizes = in_store.get(backend, {})
        nearest = sorted(stored_sizes, key=lambda n: 0 if n in sizes else _size_distance(n, sizes))
        # Take a record of each size in turn, starting with those that the run will replace.
        queues = [
            sorted(stored_sizes[n], key=lambda name: name not in exact) for n in nearest[:quota]
        ]
        for name in islice(filter(None, chain.from_iterable(zip_longest(*queues))), quota):
            with suppress(OSError, *DAMAGED_RECORD_ERRORS):
                found[name] = json.loads(store.path_of(name).read_bytes())
    return found


@cache
def shipped_records() -> list[Record]:
    """Return the records of the shipped bundles."""
    records: list[Record] = []
    for path in shipped.bundles().values():
        with suppress(OSError, *DAMAGED_RECORD_ERRORS):
            records += list(map(json.loads, path.read_bytes().splitlines()))
    return records


def _by_backend(names: list[str]) -> dict[str, dict[int, list[str]]]:
    """Group record names by backend and size. A name ends in its precision, size and hash."""
    found: dict[str, dict[int, list[str]]] = {}
    for name in names:
        try:
            backend, _, n, _ = name.rsplit("-", 3)
            size = max(int(n), 1)
        except ValueError:
            continue
        found.setdefault(backend, {}).setdefault(size, []).append(name)
    return found


def _size_distance(n: int, sizes: dict[int, list[str]]) -> float:
    """Return the log distance from n to the nearest size, of the first 20 sizes."""
    return min(abs(math.log(n / size)) for size in islice(sizes, 20))

"""Gather the records that a forecast can rest on, quickly however large the store is.

They are read unchecked, since a bad one can spoil no more than an estimate.
"""

import json
import math
from contextlib import suppress
from functools import cache
from itertools import chain, islice, zip_longest

from kernelwatt import shipped
from kernelwatt.records import store
from kernelwatt.records.schema import Record

MOST_READ, FEWEST_A_BACKEND = 400, 4
HAND_OVER_S = 0.3
"""Snakemake's time and the worker's, from one cell's process to the next."""
DAMAGED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def stored(names: list[str]) -> dict[str, Record]:
    """By name: some of this folder's records, of the backends and sizes that `names` have."""
    wanted, held = _by_backend(names), _by_backend(store.names())
    quota = max(MOST_READ // max(len(wanted), 1), FEWEST_A_BACKEND)
    found, exact = {}, set(names)
    for backend, sizes in wanted.items():
        own = held.get(backend, {})
        nearest = sorted(own, key=lambda n: 0 if n in sizes else _remoteness(n, sizes))
        # A record of each size in turn, and first those that are to be replaced.
        queues = [sorted(own[n], key=lambda name: name not in exact) for n in nearest[:quota]]
        for name in islice(filter(None, chain.from_iterable(zip_longest(*queues))), quota):
            with suppress(OSError, *DAMAGED):
                found[name] = json.loads(store.path_of(name).read_bytes())
    return found


@cache
def reference() -> list[Record]:
    """Those of the shipped bundles."""
    records: list[Record] = []
    for path in shipped.bundles().values():
        with suppress(OSError, *DAMAGED):
            records += list(map(json.loads, path.read_bytes().splitlines()))
    return records


def _by_backend(names: list[str]) -> dict[str, dict[int, list[str]]]:
    """And by size. A name ends in the precision, the size and a hash."""
    found: dict[str, dict[int, list[str]]] = {}
    for name in names:
        try:
            backend, _, n, _ = name.rsplit("-", 3)
            size = max(int(n), 1)
        except ValueError:
            continue
        found.setdefault(backend, {}).setdefault(size, []).append(name)
    return found


def _remoteness(n: int, sizes: dict[int, list[str]]) -> float:
    return min(abs(math.log(n / size)) for size in islice(sizes, 20))

"""Read the keyword arguments of `bench` that are an experiment's keys, with a study's parsers."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from itertools import islice, product
from typing import Any, NamedTuple, TypeVar

import numpy as np

from kernelwatt.api.errors import BadInput, quote, unknown
from kernelwatt.api.precisions import PRECISIONS
from kernelwatt.bench.function import Function, listed, plain_value, printable, space_of
from kernelwatt.catalog.tunables import Space
from kernelwatt.config import parsers, tunables
from kernelwatt.config.experiment import (
    DEFAULT_BUDGET_S,
    DEFAULT_MAX_VARIANTS,
    DEFAULT_TIMEOUT_S,
    parse_max_variants,
    parse_objective,
    parse_protocol,
)
from kernelwatt.config.tunables import ValueGrid
from kernelwatt.records.kinds import CELL
from kernelwatt.records.search import Variant

T = TypeVar("T")
GIVEN_NAMES = ("n", "dtype", "rng")
"""What `inputs` may ask for besides the parameters."""
KEYS = (
    *("workload", "backends", "precisions", "sizes", "params", "threads", "max_n", "protocol"),
    *("budget_s", "timeout_s", "energy", "tunables", "tune", "max_variants"),
)
_OWN_ARGUMENTS = "inputs", "reference", "rtol", "atol", "unit", "work", "demand", "ceilings"
_NEEDS_A_STUDY = "that needs a process for each cell, so write a plugin and a study"
_UNSUPPORTED = {
    **dict.fromkeys(("profilers", "ranks", "repeats"), _NEEDS_A_STUDY),
    "energy_polling": "use energy=True, or write a plugin and a study",
    "devices": "a function runs where its arrays are, as in kw.Function(f, arrays='cupy')",
}


class Options(NamedTuple):
    """The experiment's keys, with their defaults filled in."""

    workload: str
    backends: list[str]
    precisions: list[str]
    """Empty if none were given. The data then decide."""
    sizes: list[int]
    """In ascending order. Empty if none were given."""
    params: list[dict[str, Any]]
    """Each combination of values."""
    threads: list[int]
    max_n: dict[str, int]
    protocols: list[str]
    budget_s: float
    timeout_s: float
    energy: Collection[int]
    """The sizes at which to measure energy."""
    tune: str
    """The objective of the searches, or ""."""
    max_variants: int
    spaces: dict[str, Space]
    """What to search, for each function that has a search."""
    variants: dict[str, list[Variant]]
    """The values to measure, for each function that has some listed and no search."""


def read(given: dict[str, Any], names: Mapping[str, Function]) -> Options:
    """Validate the keys for these functions. A key that is None counts as absent."""
    given = {key: value for key, value in given.items() if value is not None}
    for key in given:
        if key in _UNSUPPORTED:
            raise BadInput(f"{key} is not available in bench: {_UNSUPPORTED[key]}")
        if key not in KEYS:
            raise unknown("argument", key, [*_OWN_ARGUMENTS, *KEYS])

    def value(key: str, parse: Callable[[Any], T], default: T) -> T:
        try:
            return parse(given[key]) if key in given else default
        except BadInput as error:
            raise BadInput(f"{key}: {error}") from None

    energy: Collection[int] = value("energy", _energy, [])
    sizes: list[int] = value("sizes", _sizes, [])
    sizes += energy if isinstance(energy, list) else []
    budget_s = value("budget_s", _seconds, DEFAULT_BUDGET_S)
    backends = value("backends", partial(_each, partial(_function_name, names)), list(names))
    declared = {name: space_of(names[name]) for name in backends}
    grids: dict[str, list[ValueGrid]] = value("tunables", partial(_tunables, declared), {})
    tune = value("tune", lambda given: parse_objective(str(given)), "")
    searched = {name: own for name, own in declared.items() if tune and own.values}
    if tune and not searched:
        raise BadInput("tune: no function has tunables: use kw.Function(f, tunables={...})")
    if "max_variants" in given and not tune:
        raise BadInput('max_variants limits a search: add tune="time"')
    return Options(
        workload=value("workload", printable, "bench"),
        backends=backends,
        precisions=value("precisions", partial(_each, _precision), []),
        sizes=sorted(set(sizes)),
        params=value("params", _params, [{}]),
        threads=value("threads", partial(_ranges, parsers.threads), []),
        max_n=value("max_n", partial(_max_n, names), {}),
        protocols=value("protocol", partial(_each, _protocol), [CELL.protocols[0]]),
        budget_s=budget_s,
        timeout_s=value("timeout_s", _seconds, max(DEFAULT_TIMEOUT_S, 10 * budget_s)),
        energy=_energy(True) if tune == "energy" else energy,
        tune=tune,
        max_variants=value(
            "max_variants", lambda n: parse_max_variants(str(n)), DEFAULT_MAX_VARIANTS
        ),
        spaces={
            name: tunables.narrowed(own, grids.get(name, [])) for name, own in searched.items()
        },
        variants={} if tune else {name: tunables.combinations(own) for name, own in grids.items()},
    )


def _each(parse: Callable[[Any], T], given: Any) -> list[T]:
    return list(dict.fromkeys(map(parse, listed(given))))


def _ranges(parse: Callable[[str], list[int]], given: Any) -> list[int]:
    return list(dict.fromkeys(count for item in listed(given) for count in parse(str(item))))


def _sizes(given: Any) -> list[int]:
    return _ranges(parsers.sizes, given)


def _energy(given: Any) -> Collection[int]:
    if isinstance(given, bool | np.bool_):
        return range(parsers.MAX_SIZE + 1 if given else 0)
    return _sizes(given)


def _seconds(given: Any) -> float:
    return parsers.seconds(str(given))


def _protocol(given: Any) -> str:
    return parse_protocol(str(given))


def _precision(given: Any) -> str:
    """Read a precision's name, or a type such as `np.float32` or `torch.float16`."""
    text = given.__name__ if isinstance(given, type) else str(given).removeprefix("torch.")
    return parsers.precision(text, PRECISIONS)


def _function_name(names: Collection[str], given: Any) -> str:
    if str(given) not in names:
        raise unknown("function", str(given), names)
    return str(given)


def _max_n(names: Collection[str], given: Any) -> dict[str, int]:
    if not isinstance(given, Mapping):
        raise BadInput('give a size for a function, or for cpu or gpu, as in {"cpu": 1e6}')
    known = [*names, "cpu", "gpu"]
    return {_function_name(known, name): parsers.size(str(n)) for name, n in given.items()}


def _tunables(declared: Mapping[str, Space], given: Any) -> dict[str, list[ValueGrid]]:
    if not isinstance(given, Mapping):
        raise BadInput('give values by function, as in {"tiled": {"tile": [8, 64]}}')
    found: dict[str, list[ValueGrid]] = {}
    for name, grids in given.items():
        known = declared[_function_name(declared, name)].values
        for grid in listed(grids):
            if not (known and isinstance(grid, Mapping)):
                raise BadInput(f"give {name} values for tunables that its kw.Function declares")
            for tunable in (tunable for tunable in grid if tunable not in known):
                raise unknown("tunable", str(tunable), known)
            own = {key: _tunable_values(values, known[key]) for key, values in grid.items()}
            found.setdefault(name, []).append(own)
    return found


def _tunable_values(given: Any, declared: list[Any]) -> list[Any]:
    """Read one value or several. A tuple is one value if the declared ones are tuples too."""
    is_one = isinstance(given, tuple) and any(isinstance(own, tuple) for own in declared)
    return list(dict.fromkeys(map(plain_value, [given] if is_one else listed(given))))


def _params(given: Any) -> list[dict[str, Any]]:
    """Return every combination of one mapping's values, or of each mapping's in a list."""
    found: dict[str, dict[str, Any]] = {}
    for grid in listed(given):
        if not (isinstance(grid, Mapping) and all(isinstance(name, str) for name in grid)):
            raise BadInput('give values by name, as in {"width": [3, 5]}, or a list of such')
        for name in (name for name in grid if name in GIVEN_NAMES):
            raise BadInput(f"{quote(name)} is given to inputs anyway: choose another name")
        # A tuple is one value, such as a shape.
        given_lists = ([own] if isinstance(own, tuple) else listed(own) for own in grid.values())
        lists = [list(map(plain_value, values)) for values in given_lists]
        for values in islice(product(*lists), parsers.MAX_CELLS + 1):
            combination = dict(zip(grid, values, strict=True))
            found[repr(sorted(combination.items()))] = combination
    return list(found.values())

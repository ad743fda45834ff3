"""Read the keyword arguments of `bench` that are an experiment's keys, with a study's parsers."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from itertools import islice, product
from typing import Any, NamedTuple, TypeVar

import numpy as np

from kernelwatt.api.errors import BadInput, quote, unknown
from kernelwatt.api.precisions import PRECISIONS
from kernelwatt.bench.function import listed, plain_value, printable
from kernelwatt.config import parsers
from kernelwatt.config.experiment import DEFAULT_BUDGET_S, DEFAULT_TIMEOUT_S, parse_protocol
from kernelwatt.records.kinds import CELL

T = TypeVar("T")
GIVEN_NAMES = ("n", "dtype", "rng")
"""What `inputs` may ask for besides the parameters."""
KEYS = (
    *("workload", "backends", "precisions", "sizes", "params", "threads", "max_n", "protocol"),
    *("budget_s", "timeout_s", "energy"),
)
_OWN_ARGUMENTS = "inputs", "reference", "rtol", "atol", "unit", "work", "demand", "ceilings"
_NEEDS_A_STUDY = "that needs a process for each cell, so write a plugin and a study"
_NO_TUNING = "each function is measured with the first value of its tunables"
_UNSUPPORTED = {
    **dict.fromkeys(("profilers", "ranks", "repeats"), _NEEDS_A_STUDY),
    **dict.fromkeys(("tune", "tunables"), _NO_TUNING),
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


def read(given: dict[str, Any], names: Collection[str]) -> Options:
    """Validate the keys for the functions of these names. A key that is None counts as absent."""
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
    return Options(
        workload=value("workload", printable, "bench"),
        backends=value("backends", partial(_each, partial(_function_name, names)), list(names)),
        precisions=value("precisions", partial(_each, _precision), []),
        sizes=sorted(set(sizes)),
        params=value("params", _params, [{}]),
        threads=value("threads", partial(_ranges, parsers.threads), []),
        max_n=value("max_n", partial(_max_n, names), {}),
        protocols=value("protocol", partial(_each, _protocol), [CELL.protocols[0]]),
        budget_s=budget_s,
        timeout_s=value("timeout_s", _seconds, max(DEFAULT_TIMEOUT_S, 10 * budget_s)),
        energy=energy,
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

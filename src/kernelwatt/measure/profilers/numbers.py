"""Numbers as any locale prints them: 89728 may be 89,728 or 89.728 or 89 728."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache

from kernelwatt.api.errors import BadInput, quote

EXPONENTS = {"ns": -9, "us": -6, "ms": -3, "s": 0}
_UNIT = re.compile(r"([nuµμm]?)(?:s|sec|secs|second|seconds)|(nano|micro|milli)seconds?")
_PREFIXES = {"nano": "n", "micro": "u", "milli": "m", "µ": "u", "μ": "u"}


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<g>[{group}\s'\u2019])(?:\d{{2,3}}(?P=g))*\d{{3}}"
    return re.compile(
        rf"(?P<whole>{grouped}|\d{{1,30}})(?:[{decimal}](?P<part>\d{{1,30}}))?"
        r"(?P<power>[eE][-+]?\d{1,2})?",
        re.ASCII,
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


@lru_cache(maxsize=4096)
def readings(text: str) -> dict[str, Decimal]:
    """What the text means, for each decimal mark under which it is a number at all."""
    return {
        mark: Decimal(
            re.sub(r"\D", "", found["whole"]) + f".{found['part'] or 0}{found['power'] or ''}"
        )
        for mark, pattern in _PATTERNS.items()
        if (found := pattern.fullmatch(text))
    }


def time_unit(text: str) -> str | None:
    """ns, us, ms or s, however a tool spells it."""
    found = _UNIT.fullmatch(text.strip().lower())
    prefix = found and (found[1] or found[2] or "")
    return None if prefix is None else f"{_PREFIXES.get(prefix, prefix)}s"


class Locale:
    """The decimal mark of one table, as far as its numbers show it."""

    def __init__(self, numbers: Iterable[str], counts: Iterable[str] = ()) -> None:
        """`counts` are known to be whole, so a mark inside one groups its digits."""
        options = [*map(readings, numbers), *map(_whole_readings, counts)]
        self.marks = {mark for found in options if len(found) == 1 for mark in found}

    def number(self, text: str, line: int) -> Decimal:
        return self._choose(readings(text), text, line)

    def count(self, text: str, line: int) -> int:
        return int(self._choose(_whole_readings(text), text, line))

    def seconds(self, text: str, unit: str, line: int) -> float:
        """No tool prints thousandths of a nanosecond, so 89.728 ns is 89728."""
        found = (unit == "ns" and _whole_readings(text)) or readings(text)
        return float(self._choose(found, text, line).scaleb(EXPONENTS[unit]))

    def _choose(self, found: dict[str, Decimal], text: str, line: int) -> Decimal:
        if not found:
            raise BadInput(f"line {line}: {quote(text)} is not the number that belongs there")
        if len(set(found.values())) == 1:
            return next(iter(found.values()))
        if len(self.marks) == 1:
            return found[next(iter(self.marks))]
        small, large = (f"{value.normalize():f}" for value in sorted(found.values()))
        raise BadInput(
            f"line {line}: {quote(text)} is ambiguous: it is {small} or {large}, by the locale,"
            " and the table does not show which. Export it again with LC_ALL=C, in nanoseconds"
        )


def _whole_readings(text: str) -> dict[str, Decimal]:
    found = readings(text)
    if len(set(found.values())) > 1:  # 1.000 could be a whole 1, but no tool prints one so
        return dict([max(found.items(), key=lambda item: item[1])])
    return {mark: value for mark, value in found.items() if value == int(value)}

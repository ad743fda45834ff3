"""Format numbers for reports and commands. A missing value is a dash, never a zero."""

import math
import re
import statistics
from decimal import Decimal

MISSING = "–"
_PREFIXES = dict(zip(range(-12, 16, 3), [*"pnµm", "", *"kMGTP"], strict=True))
_POWERS = {prefix: power for power, prefix in _PREFIXES.items()}
_QUANTITY = re.compile(
    r"(?<![\w.])(?:2\^(?P<bits>\d\d)|(?P<number>[-+]?\d[\d,]{0,40}(?:\.\d+)?(?:e[-+]?\d\d?)?))"
    r"(?:(?P<sign>[%×])| (?P<prefix>[pnµmkMGTP]?)(?P<unit>s|J|W|B|Hz|°C|(?:B|FLOP)?/s|))?(?!\w)"
)


def prefixed(value: float | None, unit: str, digits: int = 4, largest: int = 15) -> str:
    """Format a value with an SI prefix of at most 10 ** `largest`, such as "1.25 GB"."""
    if value is None:
        return MISSING
    rounded = float(f"{value:.{digits}g}")
    power = min(_power(rounded), largest)
    return f"{rounded / 10**power:g}\N{NO-BREAK SPACE}{_PREFIXES[power]}{unit}"


def common_unit(values: list[float], unit: str) -> tuple[float, str]:
    """Choose one SI prefix for a column. Return its scale and unit, such as (1e-3, "ms")."""
    power = _power(statistics.median_high(values))
    return 10.0**power, f"{_PREFIXES[power]}{unit}"


def uncertain(value: float, uncertainty: float) -> str:
    """Format "value ± uncertainty" to four digits, rounding the uncertainty up."""
    decimals = max(3 - math.floor(math.log10(value)), 0) if value > 0 else 0
    margin = math.ceil(uncertainty * 10**decimals * (1 - 1e-12)) / 10**decimals
    return f"{value:.{decimals}f}\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}{margin:.{decimals}f}"


def _power(value: float) -> int:
    return min(max(3 * math.floor(math.log10(value) / 3), -12), 15) if value > 0 else 0


def percent(share: float | None, decimals: int = 1) -> str:
    """Format a fraction as a percentage."""
    return MISSING if share is None else f"{share:.{decimals}%}"


def ratio(value: float) -> str:
    """Format a ratio, such as "2.50×"."""
    return f"{significant(value)}×" if value >= 10 else f"{value:.2f}×"


def significant(value: float) -> str:
    """Format a value to three significant digits, with no exponent if it is large."""
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 99.95 else f"{value:#.3g}"


def read_back(text: str) -> tuple[float, str] | None:
    """Parse a quantity that this module formatted: "2 ms" gives (0.002, "s"). Else return None."""
    found = _QUANTITY.fullmatch(text)
    return (_value(found), found["unit"] or "") if found else None


def first_value(text: str) -> float | None:
    """Return the value of the first quantity in the text, or None if there is none."""
    found = _QUANTITY.search(text)
    return _value(found) if found else None


def _value(found: re.Match[str]) -> float:
    if found["bits"]:
        return 1 << int(found["bits"])
    power = -2 if found["sign"] == "%" else _POWERS[found["prefix"] or ""]
    exact = Decimal(found["number"].replace(",", "")).scaleb(power)
    return int(exact) if exact == int(exact) else float(exact)


def seconds(value: float | None, digits: int = 4) -> str:
    """Format a time, such as "1.5 ms"."""
    return prefixed(value, "s", digits, largest=0)


def size(n: int) -> str:
    """Format a size exactly and briefly, such as 1e9, 2^20 or 1,000,003."""
    digits = str(n).rstrip("0")
    if n >= 10_000 and len(digits) <= 2 and len(str(n)) - len(digits) >= 3:
        return f"{digits[0]}{'.' * (len(digits) - 1)}{digits[1:]}e{len(str(n)) - 1}"
    if n >= 2**14 and n.bit_count() == 1:
        return f"2^{n.bit_length() - 1}"
    return f"{n:,}"


def with_origin(origin: str, name: str) -> str:
    """Return the name, followed by its bundle if it was measured elsewhere."""
    return f"{name} (measured elsewhere: {origin})" if origin else name

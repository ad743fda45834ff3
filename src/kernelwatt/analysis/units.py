"""Format numbers for reports and commands. A missing value is a dash, never a zero."""

import math
import statistics

MISSING = "–"
SEVERAL_BUNDLES = "included bundles"
"""The `origin` of every included record after two or more bundles were merged."""
_PREFIXES = dict(zip(range(-12, 16, 3), [*"pnµm", "", *"kMGTP"], strict=True))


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


def listed(words: list[str]) -> str:
    """Join words as in "a, b and c". A long list ends as in "d and 5 more"."""
    shown = [*words[:4], f"{len(words) - 4:,} more"] if words[5:] else words
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def shortened(text: str, length: int) -> str:
    """Return the text, cut off with "…" if it has more characters than `length`."""
    return text if len(text) <= length else f"{text[: length - 1]}…"


def with_origin(origin: str, name: str) -> str:
    """Return the name, followed by its bundle if it was measured elsewhere."""
    if origin == SEVERAL_BUNDLES:
        return f"{name} (measured elsewhere)"
    return f"{name} (measured elsewhere: {origin})" if origin else name

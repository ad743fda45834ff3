"""Numbers as the report prints them. A missing value is a dash, never a zero."""

import math

MISSING = "–"
_PREFIXES = {-9: "n", -6: "µ", -3: "m", 0: "", 3: "k", 6: "M", 9: "G", 12: "T", 15: "P"}


def prefixed(value: float | None, unit: str, digits: int = 4, largest: int = 15) -> str:
    if value is None:
        return MISSING
    rounded = float(f"{value:.{digits}g}")
    power = min(max(3 * math.floor(math.log10(rounded) / 3), -9), largest) if rounded > 0 else 0
    return f"{rounded / 10**power:g}\N{NO-BREAK SPACE}{_PREFIXES[power]}{unit}"


def seconds(value: float | None, digits: int = 4) -> str:
    return prefixed(value, "s", digits, largest=0)


def size(n: int) -> str:
    """Exact and short: 1e9, 2^20, 1,000,003."""
    digits = str(n).rstrip("0")
    if n >= 10_000 and len(digits) <= 2 and len(str(n)) - len(digits) >= 3:
        return f"{digits[0]}{'.' * (len(digits) - 1)}{digits[1:]}e{len(str(n)) - 1}"
    if n >= 2**14 and n.bit_count() == 1:
        return f"2^{n.bit_length() - 1}"
    return f"{n:,}"

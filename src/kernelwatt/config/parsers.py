"""Numbers, sizes, ranges and names as people write them, in a study or on the command line."""

import difflib
import re
import unicodedata
from collections.abc import Collection
from fractions import Fraction

from kernelwatt.api.errors import BadInput, quote, unknown
from kernelwatt.api.problem import Parameter
from kernelwatt.config.loader import canonical

LARGEST_SIZE = 2**62
MOST_CELLS = 100_000
MOST_RANKS = 2**16
DEVICE_WORDS = ("auto", "cpu", "gpu")

_GROUPED = re.compile(r"\d{1,3}(?:[ \u202f\u2009']\d{3})+|\d{1,3}(?:,\d{3}){2,}", re.ASCII)
_MAYBE_A_LIST = re.compile(r"\d+([ ,][1-9]\d\d)+", re.ASCII)
_DECIMAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?", re.ASCII)
_POWER = re.compile(r"(?:([\d.]+)[*x×])?(\d+)\^(-?\d{1,2})([-+]\d+)?", re.ASCII)
_RANGE = re.compile(r"(.+?)\s*\.\.\s*(.+?)(?:\s+([x*×+])\s*(\S+))?", re.IGNORECASE)
_DEVICE_SYNONYMS = {"all": "auto", "host": "cpu", "cuda": "gpu"}
_PRECISIONS = {
    "f32": ("float32", "fp32", "single"),
    "f64": ("float64", "fp64", "double"),
    "u32": ("uint32",),
}


def number(text: str) -> Fraction:
    """Exactly what was written: 1e9, 1_000_000, 10 000, 0.5, 2^20, 2**20-1, 2*10^9."""
    plain = re.sub(r"(?<=\d)_(?=\d)", "", text.strip().casefold()).replace("**", "^")
    if len(plain) <= 60:
        if _GROUPED.fullmatch(plain):
            if _MAYBE_A_LIST.fullmatch(plain):
                fix = "write a list in brackets, and thousands as 12_345_678"
                raise BadInput(f"{quote(text)} is ambiguous: {fix}")
            return Fraction(re.sub(r"\D", "", plain))
        if _DECIMAL.fullmatch(plain):
            return Fraction(plain)
        power = _POWER.fullmatch(plain.replace(" ", ""))
        if power and int(power[2]) > 0 and _DECIMAL.fullmatch(power[1] or "1"):
            return Fraction(power[1] or 1) * Fraction(power[2]) ** int(power[3]) + int(
                power[4] or 0
            )
    if "," in text:
        fix = "write decimals with a point, thousands as 10_000, and a list in brackets"
        raise BadInput(f"the comma in {quote(text)} is ambiguous: {fix}")
    raise BadInput(f"{quote(text)} is not a number: write it like 1000, 1e6 or 2^20")


def whole(text: str) -> int:
    if re.fullmatch(r"[1-9]\d{0,2}\.000", text.strip()):
        raise BadInput(f"{quote(text)} is ambiguous: write it without the point")
    value = number(text)
    if value.denominator != 1:
        raise BadInput(f"{quote(text)} is fractional: write a whole number")
    return value.numerator


def size(text: str) -> int:
    if re.fullmatch(r"0\d\d", text.strip()):  # what is left of [10,000] or [1,050]
        fix = "commas part a list's items, so write thousands as 10_000"
        raise BadInput(f"{quote(text)} is not a size: {fix}")
    value = whole(text)
    if not 1 <= value <= LARGEST_SIZE:
        raise BadInput(f"{quote(text)} is not a size: write a whole number from 1 to 2^62")
    return value


def sizes(text: str) -> list[int]:
    """One size, or a range: 1e4..1e8, 2^10..2^20, 1e4..1e8 x100, 100..500 +100."""
    if ".." not in text:
        return [size(text)]
    parts = _RANGE.fullmatch(text) if len(text) <= 200 else None
    if not parts:
        raise BadInput(f"{quote(text)} is not a range: write it like 1e4..1e8")
    first, last = size(parts[1]), size(parts[2])
    if first > last:
        raise BadInput(f"the range {quote(text)} runs backwards: put the smaller size first")
    step = size(parts[4]) if parts[4] else 2 if re.match(r"2\s*(\^|\*\*)", text) else 10
    if parts[3] == "+":
        if (last - first) // step >= MOST_CELLS:
            raise BadInput(f"{quote(text)} is more than {MOST_CELLS:,} cells: take larger steps")
        found = list(range(first, last + 1, step))
    elif step == 1:
        raise BadInput(f"the range {quote(text)} never ends: use a factor of 2 or more")
    else:
        found = [first * step**k for k in range(63) if first * step**k <= last]
    if found[-1] != last:
        fix = "end it there, or give a step such as x2 or +100"
        raise BadInput(f"the range {quote(text)} stops at {found[-1]}, short of its end: {fix}")
    return found


def ranks(text: str) -> list[int | None]:
    """Counts as `sizes` takes them, or [None] for "n": as many ranks as the size."""
    if canonical(text) == "n":
        return [None]
    fix = f"write a number from 1 to {MOST_RANKS:,}, a range such as 1..16 x2, or n"
    try:
        counts = sizes(text)
    except BadInput:
        if ".." in text:
            raise
        counts = []
    if not counts or counts[-1] > MOST_RANKS:
        raise BadInput(f"{quote(text)} is not a number of ranks: {fix}")
    return list(counts)


def seconds(text: str) -> float:
    value = number(re.sub(r"(?<=\d) ?s$", "", text))
    if not 1e-6 <= value <= 1e6:
        raise BadInput(f"{quote(text)} is not a duration: write seconds, above 0 and up to 1e6")
    return float(value)


def parameter(text: str, declared: Parameter) -> float:
    is_whole = isinstance(declared.default, int)
    value = whole(text) if is_whole else number(text)
    if not Fraction(str(declared.low)) <= value <= Fraction(str(declared.high)):
        bounds = f"from {declared.low:g} to {declared.high:g}"
        raise BadInput(f"{quote(text)} is out of range: write a number {bounds}")
    return int(value) if is_whole else float(value)


def choice(text: str, what: str, known: Collection[str]) -> str:
    if canonical(text) not in known:
        raise unknown(what, text, known)
    return canonical(text)


def precision(text: str, known: Collection[str]) -> str:
    short = next((name for name, others in _PRECISIONS.items() if canonical(text) in others), text)
    return choice(short, "precision", known)


def device(text: str) -> str:
    """A model may be absent from this machine, so only what is surely a slip is refused."""
    name = unicodedata.normalize("NFKC", text)
    word = name.casefold()
    if word in _DEVICE_SYNONYMS:
        return _DEVICE_SYNONYMS[word]
    slip = "," in word or difflib.get_close_matches(word[:100], DEVICE_WORDS, cutoff=0.65)
    if slip and word not in DEVICE_WORDS:
        raise unknown("device", text, [*DEVICE_WORDS, "or a model's name such as H100"])
    return name

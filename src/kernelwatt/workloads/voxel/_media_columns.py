"""Recognise the columns of a table of media by their names, and the units of its coefficients."""

import re
import unicodedata
from typing import NamedTuple

from kernelwatt.api.errors import BadInput, quote

COLUMNS = ("label", "mua", "mus", "g", "n")
COEFFICIENTS = ("mua", "mus")

_LENGTHS_MM = {
    "mm|millimet(?:er|re)s?": 1,
    "cm|centimet(?:er|re)s?": 10,
    "m|met(?:er|re)s?": 1000,
    "um|microns?|micromet(?:er|re)s?": 1e-3,
}
_INVERSE = r"(?:(?:1 ?)?/ ?|per |inv |inverse )(?:{0})|(?:/ ?)?(?:{0}) ?- ?1"
_UNIT = _INVERSE.format("|".join(_LENGTHS_MM))
_OTHER_UNIT = re.compile(
    rf"(?<![a-z])(?:cm|{_INVERSE.format('|'.join(list(_LENGTHS_MM)[1:]))})(?![a-z])"
)

_MEDIUM = "(?:medium|media|material|tissue|region)"
_COEFFICIENT = "(?: ?(?:coefficient|coeff?))?"
_NAMES = {
    "label": f"labels?|{_MEDIUM} ?(?:label|id|index|number|no)",
    "mua": f"m?u ?a|(?:absorption|abs){_COEFFICIENT}",
    "mus": f"m?u ?s|(?:scattering|scatter|scat){_COEFFICIENT}",
    "g": "g|(?:scattering )?(?:anisotropy|asymmetry)(?: ?(?:factor|parameter|coefficient))?",
    "n": "n|ri|ior|(?:refractive|refraction|refr?) ?(?:index|idx)|index ?of ?refraction",
}
_LOOSE_LABEL = re.compile(f"id|tag|index|idx|{_MEDIUM}")
_HEADINGS = {
    column: re.compile(rf"(?:{name})(?: (?:{name}))?(?: in)?(?: ?(?P<unit>{_UNIT})| -| 1)?")
    for column, name in _NAMES.items()
}
_REDUCED = re.compile(r"reduced|m?u ?s ?(?:['`*\u2032\u2019\u0301]|p\b|prime)")


class Column(NamedTuple):
    """Where a column is, and the unit that its heading states, or ""."""

    place: int
    unit: str


def column_of(cell: str) -> str:
    """Return which of COLUMNS a heading such as "μa (1/cm)" may name, or "" for none."""
    return _heading(cell)[0] or ("label" if _LOOSE_LABEL.fullmatch(_normalised(cell)) else "")


def find_columns(names: list[str], row: int) -> dict[str, Column]:
    """Return each of COLUMNS in the header `row`, or raise BadInput."""
    found: dict[str, list[Column]] = {column: [] for column in COLUMNS}
    for place, (column, unit) in enumerate(map(_heading, names)):
        if column:
            found[column].append(Column(place, unit))
    loose = {k: name for k, name in enumerate(map(_normalised, names)) if column_of(names[k])}
    loose = {k: name for k, name in loose.items() if _LOOSE_LABEL.fullmatch(name)}
    # A bare "index" is the refractive index after the coefficients, and a label before them.
    after = max((own.place for own in found["mus"]), default=len(names))
    if not found["n"]:
        found["n"] = [Column(k, "") for k, name in loose.items() if name == "index" and k > after]
    if not found["label"]:  # "tissue" may hold a name, so it counts only if nothing else does
        free = [k for k in loose if Column(k, "") not in found["n"]]
        numbered = [k for k in free if not re.fullmatch(_MEDIUM, loose[k])]
        found["label"] = [Column(k, "") for k in numbered or free]
    for column, own in found.items():
        if len(own) != 1:
            raise BadInput(f"row {row} has {_fault(column, own, names)}")
    return {column: own[0] for column, own in found.items()}


def length_mm(unit: str) -> float | None:
    """Return the length that a unit such as "1/cm" is the inverse of, or None if it is not one."""
    text = _normalised(unit)
    lengths = (mm for name, mm in _LENGTHS_MM.items() if re.fullmatch(_INVERSE.format(name), text))
    return next(lengths, None)


def other_unit_in(text: str) -> str:
    """Return the first unit in the text that suggests coefficients are not per mm, or ""."""
    found = _OTHER_UNIT.search(_normalised(text))
    return found[0] if found else ""


def _heading(cell: str) -> tuple[str, str]:
    """Return the column that a heading certainly names, and the unit that it states."""
    text = _normalised(cell) if len(cell) <= 100 else ""
    for column, pattern in _HEADINGS.items():
        found = pattern.fullmatch(text)
        if found and (column in COEFFICIENTS or not found["unit"]):
            return column, found["unit"] or ""
    return "", ""


def _fault(column: str, found: list[Column], names: list[str]) -> str:
    if found:
        both = " and ".join(quote(names[own.place]) for own in found[:2])
        return f"two columns for {column}, {both}: remove or rename one"
    for name in names:
        if column == "mus" and _REDUCED.search(_normalised(name)):
            fix = "add a column mus, which is μs' / (1 − g)"
            return f"the reduced scattering coefficient {quote(name)}, but not μs: {fix}"
        if column in COEFFICIENTS and re.match(rf"(?:{_NAMES[column]})\b", _normalised(name)):
            fix = f"write {column} (1/mm), or 1/cm, 1/m or 1/um"
            return f"the heading {quote(name)}, whose unit is not known: {fix}"
    return f"no column {column}: it needs each of label, mua, mus, g and n once"


def _normalised(text: str) -> str:
    """Return one spelling, such as "u a cm-1" for "$\\mu_a$ [cm⁻¹]". Primes are kept."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("\\mu", "u")
    text = re.sub(r"[−–]", "-", re.sub(r"[${}^]|\*\*", "", text)).replace("μ", "u")
    return re.sub(r"(?:[\s_#.,:()\[\]]|(?<=[a-z])-(?=[a-z]))+", " ", text).strip()

"""Detect a pattern file's format, and parse the formats other than RLE, which is in _rle.py."""

import re

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.workloads.life._pattern import Line, Pattern, unexpected
from kernelwatt.workloads.life._rle import read_rle

_FORMATS = "RLE, plaintext, Life 1.05 or Life 1.06"
_POINT = re.compile(r"([-+]?\d{1,18})[\s,]+([-+]?\d{1,18})", re.ASCII)
# Matches "#r 23/3", but neither "#Rake" nor "#R -1 -1", which gives an RLE pattern's position.
_RULE_LINE = re.compile(r"#r(?![a-z]{2})(?!\s*[-+]?\d+\s+[-+]?\d+$)\s*(\S.*)", re.IGNORECASE)
_RULE_COMMENT = re.compile(
    r"(?:#[cd]?|!)\s*rules?(?:\s*[:=]\s*|\s+(?=\S*\d\S*$))(?!\S*://)(\S.{0,60})", re.IGNORECASE
)
_OTHER_FORMATS = {"[m2]": "Macrocell", "#mcell": "MCell", "<": "a web page"}


def read_pattern(text: str) -> Pattern:
    """Parse the text of a pattern file in any supported format, or raise BadInput."""
    # DOS editors end a file with Ctrl-Z.
    lines = [(k, line.rstrip()) for k, line in enumerate(text.rstrip("\x1a").split("\n"), start=1)]
    filled = [line.strip() for _, line in lines if line]
    if not filled:
        raise BadInput(f"is empty, but should hold a pattern in {_FORMATS}")
    for start, name in _OTHER_FORMATS.items():
        if filled[0].casefold().startswith(start):
            raise BadInput(f"is {name}, which is not supported: save the pattern as RLE")
    version = re.match(r"#\s*life\s+(\d\S*)$", filled[0], re.IGNORECASE)
    if version and version[1] not in ("1.05", "1.06"):
        raise BadInput(f"{quote(filled[0])} is not supported: use {_FORMATS}")
    first = next((line for line in filled if line[0] not in "#!"), None)
    if first is None and not version:
        raise BadInput(f"holds only comments, but should hold a pattern in {_FORMATS}")
    if first and not _POINT.fullmatch(first) and re.search(r"^[xX]\s*=|[b$!]|\d[oO]", first):
        pattern = read_rle(lines)
    else:
        pattern = _read_lines(lines, is_list=bool(_POINT.fullmatch(first or "")))
    _find_rule(pattern, lines, _RULE_LINE)
    if pattern.rule is None:
        _find_rule(pattern, lines, _RULE_COMMENT)
    return pattern


def _find_rule(pattern: Pattern, lines: list[Line], notation: re.Pattern[str]) -> None:
    for number, line in lines:
        if found := notation.fullmatch(line.strip()):
            pattern.set_rule(number, found[1])


def _read_lines(lines: list[Line], is_list: bool) -> Pattern:
    """Parse a list of coordinates (Life 1.06), or rows drawn as text (plaintext and Life 1.05).

    In Life 1.05, a "#P x y" line gives the position of the rows that follow it.
    """
    pattern = Pattern()
    left = y = 0
    for number, line in lines:
        bare = line.strip()
        if re.match(r"#P($|[\s\d-])", bare):
            if not (corner := _POINT.fullmatch(bare[2:].strip() or "0 0")):
                raise unexpected(number, bare, "a block's position such as '#P -1 -1'")
            left, y = int(corner[1]), int(corner[2])
        # A bare "#N" means normal rules. With more text on the line, it gives the pattern's name.
        elif bare == "#N":
            pattern.set_rule(number, "B3/S23")
        elif bare.startswith(("#", "!")):
            continue
        elif is_list and bare:
            if not (point := _POINT.fullmatch(bare)):
                raise unexpected(number, bare, "a cell's x and y")
            pattern.runs.append((int(point[1]), int(point[2]), 1))
        else:
            if invalid := re.search(r"[^.Oo*Xx ]", line):
                raise unexpected(number, invalid[0], f"'.', 'O' or '*': is it {_FORMATS}?")
            found = re.finditer(r"[^. ]+", line)
            pattern.runs += [(left + run.start(), y, len(run[0])) for run in found]
            y += 1
    return pattern

"""Parse run-length encoded (RLE) pattern files."""

import re

from kernelwatt.api.errors import BadInput
from kernelwatt.workloads.life._pattern import Line, Pattern, unexpected

_HEADER = re.compile(
    r"x\s*=\s*(\d{1,18})[\s,]*y\s*=\s*(\d{1,18})[\s,]*(?:rules?\s*=\s*(.*?),?)?",
    re.IGNORECASE | re.ASCII,
)
_TOKEN = re.compile(r"(\d*)(\D?)", re.ASCII)
# Some pattern collections use x, y and z to highlight live cells.
_DEAD, _LIVE = "bB.", "oOAxyz"


def read_rle(lines: list[Line]) -> Pattern:
    """Parse the numbered lines of an RLE file, or raise BadInput."""
    pattern, body = Pattern(), list[Line]()
    for number, line in lines:
        line = line.strip()
        if not body and re.match(r"[xX]\s*=", line):
            _read_header(pattern, number, line)
        elif line and not line.startswith("#") and (body or not re.match(r"!.", line)):
            body.append((number, "".join(line.split())))
            if "!" in line:  # the pattern ends here, and any text may follow
                break
    _read_cells(pattern, body)
    width, height = pattern.bounds()[2:]
    if any(0 < size < used for size, used in zip(pattern.declared, (width, height), strict=True)):
        raise BadInput(
            f"its cells span {width} × {height}, which is larger than its header's"
            " {} × {}: is a line missing? If not, fix the header".format(*pattern.declared)
        )
    return pattern


def _read_header(pattern: Pattern, number: int, line: str) -> None:
    header = _HEADER.fullmatch(" ".join(line.split()))
    if not header:
        raise unexpected(number, line, "a header such as 'x = 3, y = 3, rule = B3/S23'")
    pattern.declared = int(header[1]), int(header[2])
    if header[3]:
        pattern.set_rule(number, header[3])


def _read_cells(pattern: Pattern, body: list[Line]) -> None:
    x = y = 0
    digits, tags = "", set()
    for number, line in body:
        for token in _TOKEN.finditer(line):
            digits, tag = digits + token[1], token[2]  # a count may be broken over two lines
            if len(digits) > 18:
                raise unexpected(number, digits, "a count of 18 digits at most")
            if not tag:
                continue
            if tag == "!" and not digits:
                return
            tags.add(tag)
            if tag not in f"{_DEAD}{_LIVE}$" or ("B" in tags and tags & {"A", "."}):
                raise unexpected(number, digits + tag, "b, o, $ or !: cells have two states")
            count, digits = int(digits or 1), ""
            if tag in _LIVE and count:
                pattern.runs.append((x, y, count))
            x, y = (0, y + count) if tag == "$" else (x + count, y)
    if digits or not body or not 0 < pattern.declared[1] <= y + (x > 0):
        raise BadInput("it ends before its last row, with no '!': was it cut off?")

"""A pattern as runs of live cells, which take little memory however large a grid they span."""

from dataclasses import dataclass, field

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.workloads.life._rule import Rule, read_rule

Line = tuple[int, str]
"""A line's number, and its text without trailing space."""


@dataclass
class Pattern:
    runs: list[tuple[int, int, int]] = field(default_factory=list)
    """The column, the row and the length of each."""
    rule: Rule | None = None
    declared: tuple[int, int] = (0, 0)
    """The width and height that its file states."""

    def bounds(self) -> tuple[int, int, int, int]:
        """Left, top, width and height of its live cells."""
        left = min((x for x, _, _ in self.runs), default=0)
        top = min((y for _, y, _ in self.runs), default=0)
        right = max((x + length for x, _, length in self.runs), default=0)
        bottom = max((y + 1 for _, y, _ in self.runs), default=0)
        return left, top, right - left, bottom - top

    def set_rule(self, number: int, text: str) -> None:
        try:
            rule = read_rule(text.strip())
        except BadInput as error:
            raise BadInput(f"line {number}: {error}") from None
        if self.rule not in (None, rule):
            raise BadInput(f"line {number}: the rule {rule} contradicts {self.rule}, stated too")
        self.rule = rule


def unexpected(number: int, text: str, expected: str) -> BadInput:
    return BadInput(f"line {number}: found {quote(text)}, but expected {expected}")

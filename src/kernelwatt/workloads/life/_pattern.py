"""A parsed pattern file."""

from dataclasses import dataclass, field

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.workloads.life._rule import Rule, read_rule

Line = tuple[int, str]
"""A line's number, and its text without trailing space."""


@dataclass
class Pattern:
    """A pattern as horizontal runs of live cells, which stay small however large the grid is."""

    runs: list[tuple[int, int, int]] = field(default_factory=list)
    """The column, the row and the length of each run."""
    rule: Rule | None = None
    declared: tuple[int, int] = (0, 0)
    """The width and height that the file declares, or 0 if it does not."""

    def bounds(self) -> tuple[int, int, int, int]:
        """Return the left, top, width and height of the live cells' bounding box."""
        left = min((x for x, _, _ in self.runs), default=0)
        top = min((y for _, y, _ in self.runs), default=0)
        right = max((x + length for x, _, length in self.runs), default=0)
        bottom = max((y + 1 for _, y, _ in self.runs), default=0)
        return left, top, right - left, bottom - top

    def set_rule(self, number: int, text: str) -> None:
        """Set the rule from `text`, found on line `number`. Two different rules are an error."""
        try:
            rule = read_rule(text.strip())
        except BadInput as error:
            raise BadInput(f"line {number}: {error}") from None
        if self.rule not in (None, rule):
            raise BadInput(f"line {number}: the rule {rule} contradicts {self.rule}: keep only one")
        self.rule = rule


def unexpected(number: int, text: str, expected: str) -> BadInput:
    """Return the error for finding `text` on line `number` instead of what was `expected`."""
    return BadInput(f"line {number}: found {quote(text)}, but expected {expected}")

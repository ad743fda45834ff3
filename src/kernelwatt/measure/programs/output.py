"""Search a program's output for patterns and keep its end, in a bounded amount of memory."""

import codecs
import io
import re
from collections import deque
from collections.abc import Iterable
from importlib import import_module
from time import perf_counter
from typing import NamedTuple

from kernelwatt.text import printable

MAX_HELD_BYTES = 2**26
"""Up to this much output is searched only after the program has ended, so that it never waits."""
MAX_MATCH = 4096
"""The most characters that a match is sure to be found with."""
TAIL_BYTES = 4096

_MAX_ESCAPE = 64
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]{0,48}[ -/]?[@-~]|\([A-Z])")
_MPICH_BANNER = re.compile(
    r"^=+\n= +BAD TERMINATION.*\n(=.*\n)*|^This typically refers to a.*\nPlease see the FAQ.*",
    re.MULTILINE,
)
"""What MPICH's launcher prints after a rank has died. It would hide the program's last lines."""


class Found(NamedTuple):
    """The matches of one pattern."""

    matches: int = 0
    text: str = ""
    """What the group captured in the last match."""
    before: str = ""
    """The two characters before that text."""
    after: str = ""
    """The three characters after it, unless the pattern itself says what follows."""
    varies: bool = False
    """Whether the matches captured different texts."""


class Output:
    """One stream of one run. Patterns see it as text, with plain newlines and no colour codes."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._searches = {pattern: _Search(pattern) for pattern in patterns}
        self._decoder = io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder("utf-8-sig")("replace"), translate=True
        )
        self._held: deque[bytes] = deque()
        self._held_bytes = 0
        self._unfinished = ""
        self._tail = b""
        self._last_search_s = 0.0
        self.delay_s = 0.0
        """For how long searching may have held the program up."""

    def add(self, data: bytes, is_waiting: bool = False) -> None:
        """Take the next bytes. `is_waiting` is true if the last call may have delayed them."""
        self.delay_s += self._last_search_s * is_waiting
        self._tail = (self._tail + data[-TAIL_BYTES:])[-TAIL_BYTES:]
        if not self._searches:
            return
        self._held.append(data)
        self._held_bytes += len(data)
        self._last_search_s = 0
        if self._held_bytes > MAX_HELD_BYTES:
            start_s = perf_counter()
            self._search_held(MAX_HELD_BYTES)
            self._last_search_s = perf_counter() - start_s

    def finish(self) -> dict[str, Found]:
        """Search what is left of the stream, and return what each pattern found."""
        self._search_held(0)
        self._search(b"", is_last=True)
        return {pattern: search.found for pattern, search in self._searches.items()}

    @property
    def is_long(self) -> bool:
        """Whether there was more output than `tail` holds."""
        return len(self._tail) == TAIL_BYTES

    @property
    def tail(self) -> str:
        """The last lines, safe to print."""
        text = _ESCAPE.sub("", self._tail.decode(errors="replace"))
        lines = _MPICH_BANNER.sub("", text).split("\n")
        shown = (line.rstrip().rpartition("\r")[2] for line in lines)  # a progress bar's last state
        return "\n".join(map(printable, shown)).strip()

    def _search_held(self, bytes_to_keep: int) -> None:
        while self._held_bytes > bytes_to_keep:
            data = self._held.popleft()
            self._held_bytes -= len(data)
            self._search(self._ends_if_matchless(data), is_last=False)

    def _ends_if_matchless(self, data: bytes) -> bytes:
        """Return only the ends of data in which no match can lie, to spare decoding the rest."""
        end = 8 * MAX_MATCH  # a character takes up to four bytes
        needles = b"\x1b", *(search.literal.encode() for search in self._searches.values())
        if len(data) <= 2 * end or any(needle in data for needle in needles):
            return data
        return data[:end] + b"\0" + data[-end:]

    def _search(self, data: bytes, is_last: bool) -> None:
        text, self._unfinished = self._unfinished + self._decoder.decode(data, is_last), ""
        if "\x1b" in text:
            cut = text.rfind("\x1b", -_MAX_ESCAPE)
            if cut >= 0 and not is_last:  # the rest of this colour code may be yet to come
                text, self._unfinished = text[:cut], text[cut:]
            text = _ESCAPE.sub("", text)
        for search in self._searches.values():
            search.add(text, is_last)


class _Search:
    """Finds the matches of one pattern in text that arrives in pieces."""

    def __init__(self, pattern: str) -> None:
        self._regex = re.compile(pattern, re.MULTILINE)
        self.literal = _required_literal(self._regex)
        self._text, self._position = "", 0
        self.found = Found()

    def add(self, piece: str, is_last: bool) -> None:
        text, position = self._text + piece, self._position
        # A match that starts after this may not be complete yet.
        limit = len(text) + 1 if is_last else len(text) - 2 * MAX_MATCH
        while position < limit:
            at = text.find(self.literal, position)
            if at < 0 or at - MAX_MATCH >= limit:
                position = limit
                break
            position, stop = max(position, at - MAX_MATCH), min(at + MAX_MATCH, limit)
            for match in self._regex.finditer(text, position, stop + 2 * MAX_MATCH):
                if match.start() >= stop:
                    break
                self._count(match, text)
                position = match.end()
            position = max(position, stop)
        kept = max(min(position, len(text)) - MAX_MATCH, 0)  # for ^ and for looking behind
        self._text, self._position = text[kept:], position - kept

    def _count(self, match: re.Match[str], text: str) -> None:
        if not (captured := (match[1] or "").strip()):
            return
        start, end = match.span(1)
        before = text[max(start - 2, 0) : start] if match[1][0] == captured[0] else ""
        if start > match.start() and before.endswith(","):  # the pattern skips other columns
            before = ""
        after = text[end : end + 3] if end == match.end() and match[1][-1] == captured[-1] else ""
        matches, last, _, _, varies = self.found
        varies = varies or (matches > 0 and captured != last)
        self.found = Found(matches + 1, captured, before, after, varies)


def _required_literal(regex: re.Pattern[str]) -> str:
    """Return the longest plain text that every match holds, such as " seconds", or "".

    The pattern is only tried near that text. Finding it is many times quicker, and `(\\S+) seconds`
    would take hours on a megabyte that has no space in it.
    """
    if regex.flags & re.IGNORECASE:
        return ""
    runs = [""]
    for operator, value in import_module("re._parser").parse(regex.pattern):
        if operator.name == "LITERAL" and chr(value) not in "\n\ufffd":  # decoding makes those
            runs[-1] += chr(value)
        else:
            runs.append("")
    return max(runs, key=len)

"""Bad input, and how it is reported."""

import difflib
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager


class BadInput(Exception):
    """A mistake in what the user gave us. The message names it and the likely fix."""


def unknown(what: str, word: str, known: Collection[str]) -> BadInput:
    problem = f"unknown {what} {quote(word)}"
    if close := difflib.get_close_matches(word.casefold()[:100], known, n=1):
        problem += f": did you mean {close[0]!r}?"
    elif "," in word:
        problem += ": several go in brackets, as in [a, b]."
    else:
        problem += "."
    return BadInput(f"{problem} Choose from {', '.join(known)}.")


def quote(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


@contextmanager
def exit_on_bad_input() -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(2) from None

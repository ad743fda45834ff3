"""Bad input, and how it is reported."""

import difflib
import sys
import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager

PLUGINS_PACKAGE = "kernelwatt_plugins"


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


def blame(error: BaseException) -> str:
    """The error, after the last line of a plugin that led to it. It is "" if none did."""
    place, text = "", str(error)
    for frame, line in traceback.walk_tb(error.__traceback__):
        if str(frame.f_globals.get("__name__")).startswith(f"{PLUGINS_PACKAGE}."):
            is_written = not frame.f_code.co_filename.startswith("<")  # as by @dataclass
            place = f"{frame.f_code.co_filename}:{line}" if is_written else place
    if isinstance(error, SyntaxError) and error.filename:
        place, text = f"{error.filename}:{error.lineno or 1}", error.msg
    kind = "" if isinstance(error, BadInput) else f"{type(error).__name__}: "
    return place and f"{place}: {kind}{text}"


@contextmanager
def exit_on_bad_input() -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(2) from None
    except Exception as error:
        if not blame(error):
            raise
        print(f"error: {blame(error)}", file=sys.stderr)
        raise SystemExit(2) from None

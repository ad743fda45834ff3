"""Split a command line into words, as a shell would, and refuse what only a shell can do."""

import re
import shlex

from kernelwatt.api.errors import BadInput, quote

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_SHELL_SYNTAX = re.compile(r"[|&;<>()`*\n]|\$[\w{(?$!@#]|(?<!\S)(~|#)|^\s*[A-Za-z_]\w*=")


def split(command: str) -> list[str]:
    """Return the words of a command, or raise BadInput."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise BadInput(
            f"{quote(command)} cannot be split into words: {str(error).lower()}"
        ) from None
    if not (words and words[0]):
        raise BadInput(f"{quote(command)} names no program: give a command such as 'sleep 0.1'")
    if found := _SHELL_SYNTAX.search(_QUOTED.sub("'", command.strip())):
        raise BadInput(
            f"{quote(command)} has the shell syntax {quote(found[0].strip(' '))}, but no shell"
            " reads a command. Quote it if it is an argument, or time a shell too:"
            f" {shlex.quote('sh -c ' + _in_double_quotes(command))}"
        )
    return words


def _in_double_quotes(text: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'

"""Split a command line into words, as a shell would, and refuse what only a shell can do."""

import re
import shlex

from kernelwatt.api.errors import BadInput, quote

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_SHELL_SYNTAX = re.compile(r"[|&;<>()`*\n]|\$[\w{(?$!#]|(?<!\S)[~#]|^[A-Za-z_]\w*=")


def split(command: str) -> list[str]:
    """Return the words of a command, or raise BadInput. What is in quotes is plain text."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        cause = str(error).lower()
        raise BadInput(f"{quote(command)} cannot be split into words: {cause}") from None
    if not (words and words[0]):
        raise BadInput(f"{quote(command)} names no program: give a command such as 'sleep 0.1'")
    if found := _SHELL_SYNTAX.search(_QUOTED.sub("'", command.strip())):
        escaped = re.sub(r'["\\]', r"\\\g<0>", command)
        with_shell = shlex.quote(f'sh -c "{escaped}"')
        raise BadInput(
            f"{quote(command)} has the shell syntax {quote(found[0])}, but no shell reads a"
            f" command. Quote it if it is plain text, or time a shell too: {with_shell}"
        )
    return words

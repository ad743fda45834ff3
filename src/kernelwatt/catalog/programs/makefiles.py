"""Read a makefile just far enough to tell which files it makes."""

import re
from pathlib import Path

from kernelwatt.catalog import folders

_TARGETS_WITH_RECIPE = re.compile(r"^([\w./ -]+):(?!:?=).*\r?\n\t", re.MULTILINE)
_ASSIGNMENT = re.compile(r"^(\w+)[ \t]*[:?]{0,2}=[ \t]*([^#\r\n]{0,4096})", re.MULTILINE)
_VARIABLE = re.compile(r"\$[({](\w+)[)}]")
_PHONY = re.compile(r"^\.PHONY\s*:(.*)", re.MULTILINE)


def targets(makefile: str) -> set[str]:
    """Return the files that have a recipe of their own in a makefile's text."""
    text = _with_variables_expanded(makefile)
    words = set(" ".join(_TARGETS_WITH_RECIPE.findall(text)).split())
    words -= set(" ".join(_PHONY.findall(text)).split())
    # A build starts from these, even if a rule can renew them.
    return {w for w in words if w != "configure" and not folders.is_build_file(Path(w))}


def _with_variables_expanded(makefile: str) -> str:
    """Put in the variables that a makefile sets, so that a target such as $(HEADER) is seen."""
    values: dict[str, str] = {}

    def expanded(text: str) -> str:
        return _VARIABLE.sub(lambda found: values.get(found[1], found[0]), text)

    for name, value in _ASSIGNMENT.findall(makefile):
        values[name] = expanded(value).strip()[:4096]
    return expanded(makefile)

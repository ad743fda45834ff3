"""Find and fill in placeholders such as `{n}`.

Braces are a placeholder only if they hold nothing but a name, so `awk '{print $1}'` needs no
escapes. Doubled braces stand for single ones: `{{print}}` gives `{print}`.
"""

import re
from collections.abc import Collection, Mapping

from kernelwatt.api.errors import BadInput, quote, unknown
from kernelwatt.catalog.programs.definition import BackendDefinition

BUILT_IN = ("n", "precision", "threads", "ranks")
"""The placeholders that every program has, beside its parameters and a backend's tunables."""

_NAME = r"[A-Za-z_]\w*"
_BRACES = re.compile(r"\{(?P<escaped>\{[^{}]*\})\}|\{(?P<inside>[^{}]*)\}")
_FORMULA = re.compile(r"[\w\s.:+*/^%()-]+")


def fill(text: str, values: Mapping[str, object]) -> str:
    """Return the text with the values put in. A value is never searched for placeholders."""

    def replacement(braces: re.Match[str]) -> str:
        return str(values[name]) if (name := _name(braces)) else braces["escaped"] or braces[0]

    return _BRACES.sub(replacement, text)


def names_in(*texts: str) -> set[str]:
    """Return the names of the placeholders in the texts."""
    return {name for text in texts for name in map(_name, _BRACES.finditer(text)) if name}


def used_by(backend: BackendDefinition) -> set[str]:
    """Return the names of the placeholders in a backend's commands and variables."""
    words = (word for command in (*backend["build"], backend["command"]) for word in command)
    return names_in(*words, *backend["env"].values())


def validate(text: str, known: Collection[str]) -> None:
    """Raise BadInput for an unknown placeholder, or for one with a formula, such as `{2*n}`."""
    for braces in _BRACES.finditer(text):
        literal = f"For literal braces, double them: {quote(f'{{{braces[0]}}}')}."
        name, inside = _name(braces), braces["inside"] or ""
        if name and name not in known:
            raise BadInput(f"{unknown('placeholder', inside, known)} {literal}")
        names = {word.casefold() for word in re.findall(rf"(?<![\w.:]){_NAME}", inside)}
        is_formula = _FORMULA.fullmatch(inside) and names and names.issubset(known)
        if not name and (is_formula or inside.casefold().replace("-", "_") in known):
            raise BadInput(f"{quote(braces[0])}: a placeholder holds only one name. {literal}")


def _name(braces: re.Match[str]) -> str:
    inside = braces["inside"] or ""
    return inside.casefold() if re.fullmatch(_NAME, inside) else ""

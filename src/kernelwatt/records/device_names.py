"""Match the model that a user names, such as "A100", against the name that a driver reports."""

import re

_VARIANT_WORDS = {"ti", "super", "ada", "mig"}
"""Words that make a different GPU: an RTX 3080 Ti is not an RTX 3080."""


def is_model(model: str, name: str) -> bool:
    """Return whether the device called `name` is of this model.

    Whole words are compared, in any order, so "A10" does not match "NVIDIA A100". Neighbouring
    words may be written as one, so "RTX3080" matches "GeForce RTX 3080".
    """
    wanted, words = _words(model), _words(name)
    known = {"".join(words[k : k + length]) for k in range(len(words)) for length in (1, 2, 3)}
    other_variant = any(word not in "".join(wanted) for word in _VARIANT_WORDS & set(words))
    return known.issuperset(wanted) and not other_variant


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"\((r|tm)\)", " ", text.casefold()))

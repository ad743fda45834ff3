"""A device's model, as a site words it and as its driver does."""

import re

_OTHER_MODELS = {"ti", "super", "ada", "mig"}
"""With one of these, a card is another than it is without."""


def is_model(model: str, name: str) -> bool:
    """By whole words in any order, so A10 is no A100, but RTX3080 is an RTX 3080."""
    wanted, words = _words(model), _words(name)
    known = {"".join(words[k : k + length]) for k in range(len(words)) for length in (1, 2, 3)}
    unasked = [word for word in _OTHER_MODELS & set(words) if word not in "".join(wanted)]
    return known.issuperset(wanted) and not unasked


def guess(gpu_type: str) -> str:
    """From Slurm's type, which is an administrator's own word."""
    model = re.sub(r"[_-]+", " ", gpu_type).strip().upper()
    model = re.sub(r"\b([RG]TX)(?=\w)", r"\1 ", model)
    return re.sub(r"(?:MIG )?\b(\d+G\.\d+GB)", lambda found: f"MIG {found[1].lower()}", model)


def needs_cuda_12(model: str) -> bool:
    """Volta, Pascal and Maxwell."""
    return bool(re.search(r"\b(G?[VP]100S?|[PM][46]0?|GTX (9\d|10)\d0|TITAN (V|XP?)\b)", model))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"\((r|tm)\)", " ", text.casefold()))

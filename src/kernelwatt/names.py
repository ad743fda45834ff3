"""Turn a user's text into names that are safe in paths, links, imports and LaTeX macros."""

import re
import unicodedata

MAX_SLUG_LENGTH = 60


def slug(text: str) -> str:
    """Return a name for a file or a link: "Numba vs. CUDA" becomes "numba-vs-cuda"."""
    return "-".join(_words(text.casefold()))[:MAX_SLUG_LENGTH].rstrip("-")


def identifier(text: str) -> str:
    """Return the name that a study uses for a folder or a file: "My Études" becomes "my_etudes".

    The result is empty if the text has no Latin letter or digit.
    """
    return "_".join(_words(text))


def _words(text: str) -> list[str]:
    unaccented = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return re.findall(r"[a-z0-9]+", unaccented.casefold())

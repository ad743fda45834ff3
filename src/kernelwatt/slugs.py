"""Users' names as they may stand in a path, a link and a LaTeX macro."""

import re
import unicodedata

LONGEST = 60


def slug(name: str) -> str:
    """Its ASCII letters and digits in lower case, without accents, joined by hyphens."""
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.casefold()))
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:LONGEST].rstrip("-")

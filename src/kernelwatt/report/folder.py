"""The folder beside the page, with its figures and tables as files. It is made anew each time."""

import json
import re
from pathlib import Path

GENERATED = "generated"
CAPTIONS = "figures/captions.json"


class Captions:
    """For `snakemake --report`, which plans before the figures exist and reads them after."""

    def __init__(self, report: Path) -> None:
        self._path = report / GENERATED / CAPTIONS

    def __getitem__(self, figure: str) -> str:
        """As reStructuredText with no markup, since a caption may hold a user's text."""
        text = json.loads(self._path.read_text()).get(figure, "")
        return re.sub(r"([^\w\s]|_)", r"\\\1", " ".join(text.split()))

    def __repr__(self) -> str:
        return CAPTIONS

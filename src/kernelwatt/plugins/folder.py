"""A plugin: a user's folder with a problem, with backends, or with both."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from kernelwatt.errors import PLUGINS_PACKAGE


@dataclass(frozen=True)
class Plugin:
    folder: Path
    """Absolute, with no links."""

    @property
    def name(self) -> str:
        return name_from(self.folder.name) or "plugin"

    @property
    def package(self) -> str:
        return f"{PLUGINS_PACKAGE}.{self.name}"


def name_from(text: str) -> str:
    """What a study calls a folder or a file: safe in paths, shells and imports. It may be ""."""
    unaccented = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return "_".join(re.findall(r"[a-z0-9]+", unaccented.casefold()))


def at(folders: list[str]) -> tuple[Plugin, ...]:
    """Those that a job names."""
    return tuple(Plugin(Path(folder)) for folder in folders)

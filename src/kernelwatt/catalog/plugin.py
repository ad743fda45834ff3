"""A plugin: a user's folder with a problem, with backends, or with both."""

from dataclasses import dataclass
from pathlib import Path

from kernelwatt.api.errors import PLUGINS_PACKAGE
from kernelwatt.names import identifier


@dataclass(frozen=True)
class Plugin:
    folder: Path
    """Absolute, with no links."""

    @property
    def name(self) -> str:
        return identifier(self.folder.name) or "plugin"

    @property
    def package(self) -> str:
        return f"{PLUGINS_PACKAGE}.{self.name}"


def at(folders: list[str]) -> tuple[Plugin, ...]:
    """Those that a job names."""
    return tuple(Plugin(Path(folder)) for folder in folders)

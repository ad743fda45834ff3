"""A plugin: a user's folder with a problem, with backends, or with both."""

from dataclasses import dataclass
from pathlib import Path

from kernelwatt.api.errors import PLUGINS_PACKAGE
from kernelwatt.names import identifier


@dataclass(frozen=True)
class Plugin:
    """One folder that a study names under `plugins:`."""

    folder: Path
    """An absolute path, with symbolic links resolved."""

    @property
    def name(self) -> str:
        """The name of its workload, which is made from the name of the folder."""
        return identifier(self.folder.name) or "plugin"

    @property
    def package(self) -> str:
        """The name of the Python package under which the plugin's files are imported."""
        return f"{PLUGINS_PACKAGE}.{self.name}"


def plugins_at(folders: list[str]) -> tuple[Plugin, ...]:
    """Return the plugins in these folders, as a job lists them."""
    return tuple(Plugin(Path(folder)) for folder in folders)

"""What the planner tells the report about workloads and backends, which no record holds."""

from typing import NotRequired, TypedDict


class WorkloadInfo(TypedDict):
    """A workload's description, and where its own section of the report comes from."""

    description: str
    """Its problem's docstring, or ""."""
    plugin: str
    """The folder of its plugin, if that has a report.py with a section. Otherwise it is ""."""
    digest: str
    """A hash of that plugin's Python files, so that an edit to its section renews the report."""


class Listings(TypedDict):
    """The source listings of a study's backends, and the descriptions of its workloads."""

    files_of: dict[str, dict[str, list[str]]]
    """The backend's own files (not its problem's or runtime's), by workload and backend."""
    texts: dict[str, str]
    """The text of each of those files."""
    workloads: NotRequired[dict[str, WorkloadInfo]]

"""The source code of the backends, in the form in which the planner passes it to the report."""

from typing import TypedDict


class Listings(TypedDict):
    """The source listings of a study's backends."""

    files_of: dict[str, dict[str, list[str]]]
    """The backend's own files (not its problem's or runtime's), by workload and backend."""
    texts: dict[str, str]
    """The text of each of those files."""

"""A backend's source, as the planner hands it to the report."""

from typing import TypedDict


class Listings(TypedDict):
    files_of: dict[str, dict[str, list[str]]]
    """By workload and backend: its own files, without its problem's and its runtime's."""
    texts: dict[str, str]
    """By file."""

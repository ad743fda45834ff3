"""The schema of the fields that a search's record has."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

Variant = dict[str, Any]
"""A value for each tunable of a backend, by name."""


class Trial(TypedDict):
    """One variant that a search has tried."""

    tunables: Variant
    status: Literal["ok", "skipped", "wrong", "failed", "timeout"]
    """What came of its trial or, if it was then measured in full and that went wrong, of that."""
    reason: str
    kernel_s: NotRequired[float]
    """A quick estimate, which only decides the finalists. Their own cells have the real times."""


class Search(TypedDict):
    """The result of a search in which some variant was right."""

    finalists: list[Variant]
    """The leaders and the default. Each has been measured by the full protocol, as a cell."""
    variants: int
    """How many variants the restrictions allow, of which the search may have tried only some."""
    started_at: str
    trials_s: float
    """The time spent on compiling and trying the variants, in the run that ended the search."""

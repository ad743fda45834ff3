"""A program as its study defines it, in JSON, so that a job can carry it to a cluster's node.

Its texts still hold their placeholders, such as `{n}`.
"""

from typing import TypedDict

ParamValue = int | float | str
Tolerance = float | dict[str, float]
"""A number, or one for each precision. A precision that is missing has 0."""

NATIVE = "native"
"""The precision in the records of a program for which the study states none."""


class SourceFiles(TypedDict):
    """The files that are copied for a backend, as they were when the study was read."""

    folder: str
    """The absolute path to which the names are relative. Commands run in its copy."""
    label: str
    """The folder's name in the report, such as "heat/", or "" for the study's own folder."""
    digests: dict[str, str]
    """The SHA-256 of each file, by name."""
    executables: list[str]
    """The names of the files that may be executed."""
    subfolders: list[str]
    """These are made even if no file in them is copied, as a build may expect `obj/`."""
    left_out: list[str]
    """The files that are not copied because the build is expected to make them."""


class TimerDefinition(TypedDict):
    """Where a program prints its own time, and the length of its unit in seconds."""

    pattern: str
    unit_s: float


class BackendDefinition(TypedDict):
    """One way to build and run a program. A command is a list of words."""

    sources: SourceFiles | None
    build: list[list[str]]
    command: list[str]
    timer: TimerDefinition | None
    env: dict[str, str]
    runtime: str
    tunables: dict[str, list[str]]
    restrictions: list[str]
    note: str


class CheckDefinition(TypedDict):
    """How the answer is checked: against a `reference` backend, or against values to `expect`."""

    patterns: dict[str, str]
    reference: str
    expect: dict[str, str]
    rtol: Tolerance
    atol: Tolerance


class ProgramDefinition(TypedDict):
    """One item of a study's `programs`."""

    name: str
    unit: str
    params: dict[str, ParamValue]
    """The default of each parameter."""
    precisions: list[str]
    """The precisions that the study states for it, if any."""
    work: str
    check: CheckDefinition | None
    """None if only the exit status is checked."""
    backends: dict[str, BackendDefinition]

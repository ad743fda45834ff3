"""The part of a job that describes a whole program. The planner has put in every value."""

from typing import NotRequired, TypedDict


class Timer(TypedDict):
    """Where a program prints its own time."""

    pattern: str
    """A regular expression with one group, which is searched for in the standard output."""
    unit_s: float
    """The length of the printed unit in seconds, such as 0.001 for ms."""


class Command(TypedDict):
    """One program, ready to be run."""

    backend: str
    """The backend's name, for messages."""
    words: list[str]
    """The command line. No shell reads it."""
    launcher: list[str]
    """The words that go before it to start its MPI ranks, or an empty list."""
    folder: str
    """The folder that holds its built sources, or "" if it has none.

    Other cells use the same folder, so the program runs in a temporary copy.
    """
    env: dict[str, str]
    """Environment variables that are added to those of the cell's process."""


class Check(TypedDict):
    """How a program's answer is checked. It has either a `reference` or values to `expect`."""

    patterns: dict[str, str]
    """For each part of the answer, a regular expression with one group."""
    reference: Command | None
    """The program whose answer is the right one."""
    reference_cache: str
    """A file in which cells share the reference's answer. Its name covers all that decides it."""
    expect: dict[str, str]
    """The right answer, as the study writes it."""
    rtol: float
    atol: float


class ProgramSpec(TypedDict):
    """What the process of a program's cell needs to know."""

    command: Command
    timer: Timer | None
    check: Check | None
    """None if only the exit status is checked."""
    under: NotRequired[list[str]]
    """The command line of the profiler that runs the program. The worker adds it."""

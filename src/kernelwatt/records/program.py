"""The schema of `provenance.program`, which a record has if its backend is a whole program."""

from typing_extensions import TypedDict


class Program(TypedDict, total=False):
    """How a program was built and run."""

    build: list[list[str]]
    """The words of each build command, with the values put in."""
    command: list[str]
    """The words of the command that was measured, with the values put in."""
    env: dict[str, str]
    """The environment variables that the study and kernelwatt set for it."""
    executable_sha256: str
    """The hash of the file that the command's first word names."""
    digests: dict[str, str]
    """The start of a hash of each part of the study's definition, such as "command" or "check"."""

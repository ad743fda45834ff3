"""Send kernelwatt's log messages to standard error."""

import logging
import sys

LOGGER = logging.getLogger("kernelwatt")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        return erase_line() + prefix + super().format(record)


def erase_line() -> str:
    """Return what must precede a message on a terminal, to erase the progress bar from its line."""
    return "\r\x1b[K" if sys.stderr.isatty() else ""


def configure() -> None:
    """Print each message as a line such as "warning: ...". Every entry point calls this first."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    LOGGER.handlers = [handler]
    LOGGER.setLevel(logging.INFO)
    LOGGER.propagate = False  # a plugin may configure the root logger

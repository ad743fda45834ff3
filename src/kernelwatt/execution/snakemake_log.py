"""Keep Snakemake's own log off the screen. Its log file still gets every message."""

import logging
import sys
from typing import Any

from kernelwatt import logs

_REQUESTED_EVENTS = ("shellcmd", "debug_dag")
"""Snakemake logs these only if it is given `-p` or `--debug-dag`."""


logger = logging.getLogger(__name__)


def hide_from_screen(workflow: Any) -> None:
    """Show only Snakemake's warnings and errors during a run, unless `--verbose` is given.

    A dry run also shows the table of jobs by rule. Commands that run nothing, such as `--lint`
    and `--report`, show everything.
    """
    if not workflow.output_settings.verbose:
        for handler in logging.getLogger("snakemake.logging").handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(_ScreenFilter(workflow))


class _ScreenFilter(logging.Filter):
    def __init__(self, workflow: Any) -> None:
        super().__init__()
        self._workflow = workflow
        self._has_shown_table = self._is_interrupted = False

    def filter(self, record: logging.LogRecord) -> bool:
        if not (self._workflow.execution_settings or record.funcName == "execute_workflow"):
            return True
        if str(record.msg).startswith("Terminating processes on user request"):
            self._is_interrupted = True
            logger.info("Interrupted. Stopping the jobs and saving what is finished ...")
        if is_shown := self._is_wanted(record):
            sys.stderr.write(logs.erase_line())
        return is_shown

    def _is_wanted(self, record: logging.LogRecord) -> bool:
        event = str(getattr(record, "event", ""))
        if self._is_interrupted and record.levelno >= logging.ERROR:
            return False  # these only say that the running jobs were stopped
        if event == "run_info" and self._workflow.dryrun and not self._has_shown_table:
            self._has_shown_table = True
            return True
        # Creating a conda environment takes minutes, which should not pass in silence.
        is_conda = record.module == "conda"
        return record.levelno >= logging.WARNING or event in _REQUESTED_EVENTS or is_conda

"""Keep Snakemake's own log off the screen. Its log file still gets every message."""

import logging
from typing import Any

_REQUESTED_EVENTS = ("shellcmd", "debug_dag")
"""Snakemake logs these only if it is given `-p` or `--debug-dag`."""


def hide_from_screen(workflow: Any) -> None:
    """Show only Snakemake's warnings and errors during a run, unless `--verbose` is given.

    A dry run also shows the table of jobs by rule. Commands that run nothing, such as `--lint`
    and `--report`, show everything.
    """
    has_shown_table = False

    def is_shown(record: logging.LogRecord) -> bool:
        nonlocal has_shown_table
        event = str(getattr(record, "event", ""))
        is_run = workflow.execution_settings or record.funcName == "execute_workflow"
        if not is_run or record.levelno >= logging.WARNING:
            return True
        if event == "run_info" and workflow.dryrun and not has_shown_table:
            has_shown_table = True
            return True
        # Creating a conda environment takes minutes, which should not pass in silence.
        return event in _REQUESTED_EVENTS or record.module == "conda"

    if not workflow.output_settings.verbose:
        for handler in logging.getLogger("snakemake.logging").handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(is_shown)

"""The `time` command: measure command lines with no study."""

import json
import logging
import math
import sys
from collections import Counter

from kernelwatt.analysis import cells_csv
from kernelwatt.api.errors import BadInput
from kernelwatt.cli import command_words, time_output
from kernelwatt.execution import signals
from kernelwatt.measure.programs import commands
from kernelwatt.text import printable

logger = logging.getLogger(__name__)


def time_commands(
    texts: list[str], budget_s: float | None, timeout_s: float | None, as_json: bool
) -> int:
    """Measure the commands and print the results. Return 1 if one of them failed, or else 0."""
    for option, value in (("--budget", budget_s), ("--timeout", timeout_s)):
        if value is not None and not 0 < value < math.inf:
            raise BadInput(f"{option} is {value:g}, but must be a positive number of seconds")
    named = list(zip(_names(texts), map(command_words.split, texts), strict=True))
    if sys.platform != "linux":
        raise BadInput("measuring whole programs needs Linux")
    with signals.exiting_cleanly():
        results = commands.measure(named, budget_s, timeout_s)

    failed = [result.cell for result in results if result.cell["status"] != "ok"]
    for cell in failed:
        logger.error("%s: %s", printable(cell["backend"]), printable(cell["reason"]))
    if as_json:
        records = [r for result in results for r in (result.cell, result.energy) if r]
        rows = [{key: row.get(key) for key in cells_csv.COLUMNS} for row in cells_csv.rows(records)]
        print(json.dumps(rows, indent=2, allow_nan=False))
    if timed := [result for result in results if result.cell["status"] == "ok"]:
        if as_json:
            logger.warning("%s", time_output.UNCHECKED)
        else:
            print(time_output.text(timed))
    return int(bool(failed))


def _names(texts: list[str]) -> list[str]:
    """Return a name for each command: its text, and a number if it was given before."""
    seen: Counter[str] = Counter()
    names = []
    for text in map(str.strip, texts):
        seen[text] += 1
        names.append(text if seen[text] == 1 else f"{text} ({seen[text]})")
    return names

"""Where the tests' files lie, and how a test's child process finds the package."""

import os
from pathlib import Path

from kernelwatt.shipped import PACKAGE

TESTS = Path(__file__).parents[1]
DATA = TESTS / "data"
RECORDED = TESTS / "recorded"


def importing_from(source=PACKAGE.parent):
    """PYTHONPATH with `source` first, as a dict to merge into a child process's environment."""
    paths = [str(source), *filter(None, [os.environ.get("PYTHONPATH")])]
    return {"PYTHONPATH": os.pathsep.join(paths)}

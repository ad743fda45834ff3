"""How a test's child process finds the package."""

import os

from kernelwatt.shipped import PACKAGE


def importing_from(source=PACKAGE.parent):
    """The variable to add to its environment."""
    paths = [str(source), *filter(None, [os.environ.get("PYTHONPATH")])]
    return {"PYTHONPATH": os.pathsep.join(paths)}

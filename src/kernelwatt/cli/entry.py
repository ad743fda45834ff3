"""The start of the `kernelwatt` command: what must be done before its libraries are imported."""

import gc
import os
import sys

from kernelwatt.execution import signals


def main() -> None:
    """Run the `kernelwatt` command."""
    signals.die_on_ctrl_c()
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        _restart_in_utf8_mode()

    gc.set_threshold(100_000)  # imports make many objects, and none is garbage
    from kernelwatt.cli import app

    app.main()


def _restart_in_utf8_mode() -> None:
    """Start again with UTF-8 file names, so that a study can name any file. Output stays ASCII."""
    environment = {"PYTHONIOENCODING": "ascii", **os.environ, "PYTHONUTF8": "1"}
    os.execve(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]], environment)

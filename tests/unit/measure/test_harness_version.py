"""A change to the harness must be reviewed, because records are named only by its version."""

import runpy
import subprocess
import sys

from kernelwatt.measure import harness
from kernelwatt.shipped import ROOT


def test_the_harness_has_not_changed_since_its_last_review():
    message = runpy.run_path(str(ROOT / "scripts" / "harness"))["main"]([])
    assert message is None, message


def test_a_change_to_the_harness_is_flagged_until_it_is_reviewed(checkout):
    def review(*options):
        command = [sys.executable, checkout.root / "scripts" / "harness", *options]
        return subprocess.run(command, capture_output=True, text=True, env=checkout.env)

    (checkout.root / "tests").mkdir()
    assert review("--no-effect").returncode == 0
    checkout.append("api/errors.py", "# a comment\n")
    assert review().returncode == 0
    checkout.append("measure/sampling.py", "WARM_UP_S *= 2\n")
    flagged = review()
    assert flagged.returncode == 1
    assert "measure/sampling.py" in flagged.stderr
    assert review("--raise-version").returncode == review().returncode == 0
    version = runpy.run_path(str(checkout.package / "measure" / "harness.py"))["VERSION"]
    assert version == harness.VERSION + 1

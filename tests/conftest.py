"""The tiers of tests, each worker's environment, and the fixtures that all tiers use."""

import os
import signal
import sys
import tempfile

import pytest
from hypothesis import HealthCheck, settings
from support import shared
from support.paths import TESTS

from kernelwatt.catalog import packages
from kernelwatt.runtimes import devices
from kernelwatt.runtimes.host import cpu

SLOW_FOLDERS = TESTS / "system", TESTS / "gpu"
MAX_WORKERS = 8

# Each worker's own. Numba reads these when it is imported. Its cache would not notice an edit in
# an imported file, and is not safe for two writers.
_private = tempfile.TemporaryDirectory()
os.environ["NUMBA_CACHE_DIR"] = os.environ["_KERNELWATT_TEST_LOCKS"] = _private.name
os.environ["NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS"] = "0"
os.environ["MPLCONFIGDIR"] = _private.name  # or every checkout would list the fonts again
# Or PoCL would compile a kernel again for each size of work-group.
os.environ["POCL_WORK_GROUP_SPECIALIZATION"] = "0"
# Idle threads would spin on the cores that other workers need.
os.environ |= {"OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1"}
# The tests start thousands of processes, which must not each compile what they import.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# Workers inherit it. scripts/test sets it, so that its two stages share one.
os.environ.setdefault("_KERNELWATT_TEST_SHARED", _private.name)

# A shell's background job ignores Ctrl-C, and nohup a hang-up. So would the runs that tests stop.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run the slow tests too")
    parser.addoption(
        "--stage",
        choices=["parallel", "serial"],
        help="serial: only the tests marked gpu or alone; parallel: only the others",
    )
    parser.addoption(
        "--without-cuda",
        action="store_true",
        help="require that no CUDA package is installed, and skip the tests marked cuda even in CI",
    )


def pytest_configure(config):
    if config.option.without_cuda:
        for module in ("cupy", "numba.cuda"):
            if any(map(packages.version, packages.BY_MODULE[module].names)):
                raise pytest.UsageError(f"--without-cuda: {module} is installed")


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for Slurm or Snakemake."""
    return min(cpu.usable_cores() + 1, MAX_WORKERS)


def is_serial(item):
    return any(map(item.get_closest_marker, ("gpu", "alone")))


@pytest.hookimpl(tryfirst=True)  # before -m reads the markers
def pytest_collection_modifyitems(config, items):
    """Unless a path, -m, -k or --all chooses the tests, the slow ones are left out."""
    option = config.option
    has_paths = config.args_source == pytest.Config.ArgsSource.ARGS
    with_slow = option.all or option.markexpr or option.keyword or has_paths
    kept, dropped = [], []
    for item in items:
        if is_serial(item) or any(map(item.path.is_relative_to, SLOW_FOLDERS)):
            item.add_marker("slow")
        in_stage = option.stage in (None, "serial" if is_serial(item) else "parallel")
        in_tier = with_slow or not item.get_closest_marker("slow")
        (kept if in_stage and in_tier else dropped).append(item)
    # The system tests mostly wait, so they start first and the others fill the cores meanwhile.
    items[:] = sorted(kept, key=lambda item: not item.path.is_relative_to(TESTS / "system"))
    config.hook.pytest_deselected(items=dropped)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and (absent := devices.gpus()[0].absent):
        pytest.skip(absent)
    if item.get_closest_marker("cuda") and item.config.option.without_cuda:
        pytest.skip("it needs a CUDA package")


@pytest.fixture
def checkout(tmp_path):
    from support.checkout import Checkout

    return Checkout(tmp_path / "mes études 2")


@pytest.fixture(scope="session")
def builds():
    """Where `opened` and `emulated` keep their libraries, for all workers."""
    with shared.folder("builds") as folder:
        folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture
def solver(workload, backend, precision, builds):
    """A backend's class and its device, for tests that `cases_with_emulated` parametrises."""
    from support.emulator import opened_or_emulated

    return opened_or_emulated(workload, backend, precision, builds)


@pytest.fixture
def home(tmp_path):
    from support.plugins import Home

    return Home(tmp_path / "mes $études (2)")

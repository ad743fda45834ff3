import os
import signal
import tempfile

import pytest
from hypothesis import HealthCheck, settings

# Before Numba is imported: its cache would not notice an edit in an imported file.
_numba_cache = tempfile.TemporaryDirectory()
os.environ["NUMBA_CACHE_DIR"] = _numba_cache.name
os.environ["NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS"] = "0"

# A shell's background job ignores Ctrl-C, and so would the runs that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        from kernelwatt.runtimes import devices

        if absent := devices.gpus()[0].absent:
            pytest.skip(absent)


@pytest.fixture
def checkout(tmp_path):
    from support.checkout import Checkout

    return Checkout(tmp_path / "mes études 2")


@pytest.fixture(scope="session")
def builds(tmp_path_factory):
    return tmp_path_factory.mktemp("builds")


@pytest.fixture
def solver(workload, backend, precision, builds):
    """A backend's class and its device, for tests that `cases_with_emulated` parametrises."""
    from support.emulator import opened_or_emulated

    return opened_or_emulated(workload, backend, precision, builds)


@pytest.fixture
def home(tmp_path):
    from support.plugins import Home

    return Home(tmp_path / "mes $études (2)")

"""Each program gets a file, $LOG, in which it can count its runs."""

import pytest

from kernelwatt.measure import sampling


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "WARM_UP_S", 0)
    monkeypatch.setenv("LOG", str(tmp_path / "log"))
    return tmp_path / "log"

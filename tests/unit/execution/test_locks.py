"""Which jobs may share the machine."""

import threading

import pytest

from kernelwatt.pipeline import locks

JOBS = {
    "build": locks.building,
    "cpu": lambda: locks.measuring([]),
    "card a": lambda: locks.measuring(["a"]),
    "card b": lambda: locks.measuring(["b"]),
}


@pytest.mark.parametrize("second", JOBS)
@pytest.mark.parametrize("first", JOBS)
def test_what_may_run_beside_what(first, second, tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "_path", lambda name: tmp_path / f"lock{name}")
    may = {first, second} in ({"build"}, {"card a", "card b"})
    entered = threading.Event()

    def enter():
        with JOBS[second]():
            entered.set()

    with JOBS[first]():
        threading.Thread(target=enter, daemon=True).start()
        assert entered.wait(60 if may else 0.2) == may
    assert entered.wait(60)

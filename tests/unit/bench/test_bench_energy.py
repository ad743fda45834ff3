"""`kw.bench(energy=...)`, with a simulated CPU whose power is known."""

import numpy as np
import pytest
from support.power_sensor import SensedGpu
from support.powercap import Powercap

import kernelwatt as kw
from kernelwatt.bench import measured
from kernelwatt.measure import energy
from kernelwatt.measure.power import host


def test_a_right_function_gets_its_joules_at_the_sizes_asked_for(bench, tmp_path, monkeypatch):
    cpu = SensedGpu()
    sensor, cpu.close = cpu.sensor, lambda: None
    tree = Powercap(tmp_path, monkeypatch, lambda: cpu.joules_by(sensor.now_s))
    cpu.watcher = host.HostWatcher(tree.folder, lambda: sensor.now_s, sensor.sleep)
    monkeypatch.setattr(measured, "Meter", lambda *_: cpu)
    monkeypatch.setattr(energy.rapl, "skip_reason", lambda: "")
    monkeypatch.setattr(energy, "monotonic", lambda: cpu.now_s)
    monkeypatch.setattr(energy, "sleep", cpu.sleep)

    def spending(x):
        cpu.spend(0.04, 500)
        return np.sqrt(x)

    cells = bench([spending, lambda x: x], sizes=100, energy=2000)
    assert list(cells.host_joules_per_unit.notna()) == [False, False, True, False]
    assert cells.host_joules_per_unit[2] == pytest.approx(0.04 * 500 / 2000, rel=0.02)
    assert "host energy" in repr(cells)
    kw.report(cells[2:], tmp_path / "report")
    assert "spending" in (tmp_path / "report/energy.csv").read_text()


def test_without_a_meter_the_energy_is_missing_with_its_reason(bench, monkeypatch):
    monkeypatch.setattr(energy.rapl, "skip_reason", lambda: "none here")
    cells = bench(np.sqrt, energy=True)
    assert (cells.status[0], cells.host_joules_per_unit.isna().all()) == ("ok", True)
    assert "no meter: none here" in cells.energy_reason[0]

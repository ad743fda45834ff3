"""Finding and reading the host's energy counters, in a simulated powercap tree."""

import json
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.powercap import SERVER, SERVER_ZONES, Powercap

from kernelwatt.cli import doctor
from kernelwatt.measure import energy
from kernelwatt.measure.measurement import Placement
from kernelwatt.runtimes.base import NoReading
from kernelwatt.runtimes.device import Device
from kernelwatt.runtimes.host import rapl
from kernelwatt.runtimes.host.platform import PLATFORM
from kernelwatt.runtimes.node_pool import NodePool

WATTS = 200
DIES = {f"intel-rapl/intel-rapl:{k:x}": (f"package-{k // 6}-die-{k % 6}", 0.5) for k in range(12)}


class Host(Powercap):
    """A host that draws `WATTS` on a simulated clock."""

    def __init__(self, folder, monkeypatch, **tree):
        self.now_s = 0.0
        super().__init__(folder, monkeypatch, lambda: WATTS * self.now_s, **tree)

    def sleep(self, seconds):
        self.now_s += seconds

    def counters(self):
        return rapl.Counters(self.folder, lambda: self.now_s, self.sleep)

    def zones_and_watts(self):
        counters = self.counters()
        self.sleep(1)
        return counters.zones, pytest.approx(counters.increase_j())


def test_packages_and_their_memory_are_summed_and_nothing_twice(tmp_path, monkeypatch):
    assert Host(tmp_path, monkeypatch).zones_and_watts() == (SERVER_ZONES, WATTS)


def test_intels_dies_are_summed_but_amds_show_one_counter(tmp_path, monkeypatch):
    host = Host(tmp_path, monkeypatch, zones=DIES)
    assert host.zones_and_watts() == ([name for name, _ in DIES.values()], 6 * WATTS)
    monkeypatch.setattr(rapl.cpu, "model", lambda: "AMD EPYC 9654 96-Core Processor")
    assert host.zones_and_watts() == (["package-0", "package-1"], WATTS)


def test_memory_that_does_not_count_is_not_said_to_be_covered(tmp_path, monkeypatch):
    zones = {zone: (name, share * (name != "dram")) for zone, (name, share) in SERVER.items()}
    found = Host(tmp_path, monkeypatch, zones=zones).zones_and_watts()
    assert found == (["package-0", "package-1"], 0.9 * WATTS)


def test_no_energy_is_lost_however_often_the_counters_wrap_round(tmp_path, monkeypatch):
    host = Host(tmp_path, monkeypatch, range_uj=150 * 10**6)

    @settings(max_examples=20, suppress_health_check=[HealthCheck.too_slow])
    @given(st.lists(st.floats(0, 1.4), max_size=20))
    def check(gaps_s):
        counters = host.counters()
        joules = sum(host.sleep(gap_s) or counters.increase_j() for gap_s in gaps_s)
        assert joules == pytest.approx(WATTS * sum(gaps_s), abs=1e-5)

    check()


def test_a_counter_that_is_reset_is_not_taken_to_have_wrapped(tmp_path, monkeypatch):
    host = Host(tmp_path, monkeypatch)
    host.sleep(100)
    counters = host.counters()
    host.joules = lambda: 100
    with pytest.raises(NoReading, match="reset"):
        counters.increase_j()


@pytest.mark.parametrize("text", ["", "-1\n", "12 J\n", "1.5\n"])
def test_a_file_without_a_number_is_named(tmp_path, monkeypatch, text):
    host = Host(tmp_path, monkeypatch)
    (host.folder / "intel-rapl/intel-rapl:2/max_energy_range_uj").write_text(text)
    with pytest.raises(NoReading, match="intel-rapl:2/max_energy_range_uj does not hold a number"):
        host.counters()


def cpu_skip_reason(protocol="sustained", uses_several_nodes=False, **device):
    cpu = Device("cpu", "Host", platform="host", **device)
    return energy.skip_reason(Placement(protocol, PLATFORM, cpu, False, uses_several_nodes))


def diagnosis(monkeypatch, capsys):
    """Return doctor's finding about RAPL as JSON, and its table."""
    found = next(one for one in doctor.diagnoses() if one.what == "RAPL")
    monkeypatch.setattr(doctor, "diagnoses", lambda: [found])
    doctor.show(as_json=True)
    doctor.show(as_json=False)
    as_json, table = capsys.readouterr().out.split("\n", 1)
    return json.loads(as_json)[0], table


def stop_one_package(tree):
    tree.shares[tree.folder / "intel-rapl/intel-rapl:2/energy_uj"] = 0


def fail(tree):
    tree.errors = dict.fromkeys(tree.shares, OSError(5, "Input/output error"))


@pytest.mark.parametrize(
    ("zones", "change", "reason", "fix"),
    [
        ({}, lambda tree: None, rapl.ABSENT, "modprobe"),
        ({"intel-rapl/intel-rapl:0": ("psys", 1)}, lambda tree: None, rapl.ABSENT, "modprobe"),
        (SERVER, Powercap.forbid, rapl.FORBIDDEN, "chmod"),
        (SERVER, stop_one_package, rapl.STUCK, ""),
        (SERVER, fail, "energy_uj: Input/output error", ""),
    ],
)
def test_without_counters_a_cpu_cell_is_skipped_and_doctor_says_why(
    tmp_path, monkeypatch, capsys, zones, change, reason, fix
):
    change(Powercap(tmp_path, monkeypatch, time.monotonic, zones))
    assert reason in cpu_skip_reason()
    finding, table = diagnosis(monkeypatch, capsys)
    assert (finding["ok"], reason in finding["detail"]) == (False, True)
    assert (bool(finding["fix"]), fix in table) == (bool(fix), True)


def test_with_counters_a_cpu_cell_on_this_machine_alone_is_metered(tmp_path, monkeypatch, capsys):
    Powercap(tmp_path, monkeypatch, time.monotonic)
    assert cpu_skip_reason() == cpu_skip_reason(conda="cpu") == ""
    assert "only one node" in cpu_skip_reason(uses_several_nodes=True)
    assert "energy_polling" in cpu_skip_reason("polling")
    assert "rapl: true" in cpu_skip_reason(pool=NodePool())
    finding, _ = diagnosis(monkeypatch, capsys)
    assert (finding["ok"], ", ".join(SERVER_ZONES) in finding["detail"]) == (True, True)


def test_a_login_node_without_counters_does_not_skip_the_clusters_cells(tmp_path, monkeypatch):
    Powercap(tmp_path, monkeypatch, time.monotonic, zones={})
    assert cpu_skip_reason(pool=NodePool(rapl=True)) == ""

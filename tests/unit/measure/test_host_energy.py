"""The energy of the host, of several GPUs and of whole programs, against known true values."""

import math
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from support.power_sensor import IDLE_W, SensedGpu
from support.powercap import SERVER_ZONES, Powercap
from support.records import metered

from kernelwatt.measure import energy
from kernelwatt.measure.power import host, loops
from kernelwatt.measure.power.meter import Meter, NoMeter
from kernelwatt.records import codec
from kernelwatt.runtimes.host import rapl
from kernelwatt.shipped import PACKAGE
from kernelwatt.workloads.rng.numpy import Numpy
from kernelwatt.workloads.rng.problem import Rng

N, HOST_SHARE = 100, 0.2
SUSTAINED = {"name": "sustained", "budget_s": 3.0}


class Spending(Numpy):
    """Uses 18.5 J in each run, and 2 J more in the rest of a pass."""

    def allocate(self):
        super().allocate()
        self.device.spend(0.02, IDLE_W)

    def run(self):
        super().run()
        self.device.spend(0.037, 500)


class InPlace(Spending):
    def upload(self):
        self.device.spend(0.016, 250)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Return a function that makes a "cpu", or a "gpu" whose host draws a share of its power."""

    def make(kind):
        device, share = SensedGpu(), 1 if kind == "cpu" else HOST_SHARE
        sensor = device.sensor
        device.tree = Powercap(
            tmp_path, monkeypatch, lambda: share * device.joules_by(sensor.now_s), range_uj=10**8
        )
        reads = device.tree.folder, lambda: sensor.now_s, sensor.sleep
        is_cpu = kind == "cpu"
        device.watcher = (
            host.HostWatcher(*reads) if is_cpu else host.GpuAndHostWatcher(sensor, *reads)
        )
        return on_clock(device)

    def on_clock(device):
        monkeypatch.setattr(energy, "monotonic", lambda: device.now_s)
        monkeypatch.setattr(energy, "sleep", device.sleep)
        return device

    make.on_clock = on_clock
    monkeypatch.setattr(host.psutil, "cpu_percent", lambda percpu: [100.0, 50.0])
    return make


def measure(device, backend=Spending):
    found = energy.measure(backend, Rng(N, "f32"), device, SUSTAINED, device)["energy"]
    return codec.decode(codec.encode(metered() | {"energy": found}))["energy"]


def joules(found, part=lambda loop: loop):
    scopes = found.keys() & {"kernel", "restore", "total"}
    return {scope: part(found[scope])["joules_per_unit"] * N for scope in scopes}


def test_a_cpu_cell_has_the_loops_of_a_gpu_cell(machine):
    found = measure(machine("cpu"), InPlace)
    assert joules(found) == pytest.approx({"kernel": 18.5, "restore": 4, "total": 24.5}, rel=0.005)
    assert 0 < found["kernel"]["uncertainty_j"] * N < 0.5
    assert (found["covers"], found["idle_power_w"]) == ("host", pytest.approx(IDLE_W))
    expected = {"zones": SERVER_ZONES, "idle_power_w": pytest.approx(IDLE_W), "busy_cores": 1.5}
    assert found["host"] == expected


def test_a_cpu_without_counters_has_no_meter(monkeypatch, tmp_path):
    monkeypatch.setattr(rapl, "POWERCAP", tmp_path)
    with closing(Meter("", "")) as meter, pytest.raises(NoMeter, match=rapl.ABSENT):
        energy.of_program(lambda: None, 1, SUSTAINED, meter, 1.0)


def test_a_gpu_cell_has_its_hosts_energy_beside_its_own(machine):
    found = measure(machine("gpu"), InPlace)
    true = {"kernel": 18.5, "restore": 4, "total": 24.5}
    assert joules(found) == pytest.approx(true, rel=0.02)
    of_host = joules(found, lambda loop: loop["host"])
    assert of_host == pytest.approx({k: HOST_SHARE * j for k, j in true.items()}, rel=0.01)
    assert (found["covers"], found["host"]["zones"]) == ("gpu", SERVER_ZONES)
    assert found["host"]["idle_power_w"] == pytest.approx(HOST_SHARE * IDLE_W)


@pytest.mark.parametrize("forbidden_from_s", [0, 4.5, 9.5])
def test_a_failure_of_the_hosts_counters_costs_the_gpu_nothing(machine, forbidden_from_s):
    gpu = machine("gpu")
    read = gpu.tree.joules

    def read_until_forbidden():
        if gpu.sensor.now_s > forbidden_from_s:
            gpu.tree.forbid()
        return read()

    gpu.tree.joules = read_until_forbidden
    found = measure(gpu)
    assert joules(found) == pytest.approx({"kernel": 18.5, "total": 20.5}, rel=0.02)
    assert found["host_reason"] == rapl.FORBIDDEN
    assert not {"host"} & {*found, *found["kernel"], *found["total"]}


def test_without_rapl_a_gpu_is_measured_exactly_as_by_its_own_watcher(machine):
    gpu = machine("gpu")
    gpu.tree.forbid()
    found, alone = measure(gpu), measure(machine.on_clock(SensedGpu()))
    assert joules(found) == pytest.approx(joules(alone), rel=1e-9)


def test_a_modules_cpu_is_not_counted_twice(machine, monkeypatch):
    gpu = machine("gpu")
    monkeypatch.setattr(gpu.watcher, "counter_covers", lambda: "module")
    found = measure(gpu)
    assert ("host" in found, "host" in found["total"]) == (False, False)
    assert "covers the CPU" in found["host_reason"]


@pytest.mark.parametrize(
    ("kind", "run_s", "most_runs"),
    [("cpu", 0.001, math.inf), ("cpu", 1.4, 5), ("gpu", 1.43, 5), ("gpu", 4.1, 2), ("cpu", 200, 2)],
)
def test_a_program_is_metered_whole_however_long_it_runs(
    machine, monkeypatch, kind, run_s, most_runs
):
    device, runs = machine(kind), []
    most_uncertain = 0.07 if kind == "gpu" else 0.05  # a GPU's sensor steps only every 0.1 s
    monkeypatch.setattr(host.settings, "HOST_INTERVAL_S", max(0.02, run_s / 1000))

    def run_once():  # a slow start-up, and then the work
        runs.append(device.now_s)
        device.spend(0.7 * run_s, IDLE_W)
        device.spend(0.3 * run_s, 600)

    found = energy.of_program(run_once, N, SUSTAINED, device, run_s)
    true_j, [(scope, found_j)] = 250 * run_s, joules(found).items()
    assert abs(found_j - true_j) <= found[scope]["uncertainty_j"] * N < most_uncertain * true_j
    assert (scope, len(runs) <= most_runs) == ("total", True)


def test_several_gpus_are_summed_though_their_windows_differ():
    def window(start_s, length_s, watts, **state):
        states = [{"power_w": watts, "utilisation": watts / 500, **state}] * 15
        edges = {"start_s": start_s, "end_s": start_s + length_s, "error_s": 0.002}
        return edges | {"joules": watts * length_s, "states": states, "readings_w": [watts] * 28}

    first = window(1, 3, 400, temperature_c=50, throttle_reasons=[], other_processes=0)
    second = window(1.04, 3.1, 300, temperature_c=60, throttle_reasons=["power cap"])
    both = loops.sum_of_gpus([first, second])
    loop = loops.summarise_loop(both, [(t, round(10 * t)) for t in np.arange(0, 5, 0.1)], 1, 200)
    found = [loop[k] for k in ("joules_per_unit", "power_w", "sampled_power_w", "utilisation")]
    assert found == pytest.approx([70, 700, 700, 0.7])
    assert (both["gpus"], loop["temperature_c"], loop["throttle_reasons"]) == (2, 60, ["power cap"])


STEADY_GPU = """
import time
class Monitor:
    def __init__(self, uuid): self.watts = float(uuid)
    def energy_j(self): return self.watts * int(time.monotonic() * 10) / 10
    def power_w(self): return self.watts
    def utilisation(self): return 1.0
    def conditions(self): return {}
"""
SCRIPT = """
import sys
sys.path[:0] = sys.argv[1:]
from kernelwatt.measure.power.meter import Meter
meter = Meter("steady_gpu", "100", "300")
meter.ask("idle")
meter.answer()
meter.ask("polled", 0.1, 0.05)
window = meter.answer()
print(window["gpus"], round(window["joules"] / (window["end_s"] - window["start_s"])))
meter.ask("window", 1000)
meter.close()
"""


@pytest.mark.slow
def test_the_meters_processes_find_what_only_the_callers_path_has(tmp_path):
    (tmp_path / "steady_gpu.py").write_text(STEADY_GPU)
    bare = tmp_path / "bare python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", bare], check=True)
    command = [bare / "bin/python", "-c", SCRIPT, PACKAGE.parent, tmp_path, *sys.path]
    done = subprocess.run(command, env={}, capture_output=True, text=True, timeout=100, check=False)
    assert (done.stdout, done.stderr) == ("2 400\n", "")

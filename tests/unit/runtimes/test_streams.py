"""Work that leaves the default stream is timed in full, on a stand-in GPU and on a real one."""

from contextlib import nullcontext
from importlib import import_module

import numpy as np
import pytest
from support import needs
from support.plugins import BACKEND

from kernelwatt.catalog.discovery import catalog
from kernelwatt.catalog.plugin import Plugin
from kernelwatt.measure import passes, sampling, timing
from kernelwatt.runtimes import devices, plugin_runtime
from kernelwatt.runtimes.base import hold_s
from kernelwatt.runtimes.host.runtime import HostRuntime
from kernelwatt.runtimes.platform import Target
from kernelwatt.workloads.rng.numpy import Numpy
from kernelwatt.workloads.rng.problem import Rng

LAUNCH_S = 1e-5


class TwoStreams(HostRuntime):
    has_own_memory = True

    def __init__(self):
        self.now, self.ends = 0.0, {"default": 0.0, "side": 0.0}

    def launch(self, stream, seconds):
        self.now += LAUNCH_S
        self.ends[stream] = max(self.now, self.ends[stream]) + seconds

    def synchronize(self):
        self.now = max(self.now, *self.ends.values()) + LAUNCH_S

    def time(self, work, enqueue_s):
        self.launch("default", hold_s(enqueue_s))
        start = self.ends["default"]
        work()
        end = self.ends["default"]
        self.synchronize()
        return end - start


@pytest.mark.parametrize(
    ("seconds", "kernel_s", "clock"),
    [
        ({"default": 2e-3}, 2e-3, None),
        ({"default": 2e-6}, 2e-6, None),
        ({"side": 2e-3}, 2e-3 + LAUNCH_S, "host"),
        ({"side": 2e-3, "default": 1.5e-3}, 2e-3 + LAUNCH_S, "host"),
    ],
)
def test_the_host_times_what_the_events_would_miss(monkeypatch, seconds, kernel_s, clock):
    gpu = plugin_runtime.for_plugins(TwoStreams)()
    for module in (plugin_runtime, passes, timing, sampling):
        monkeypatch.setattr(module, "perf_counter", lambda: gpu.now)

    class Launching(Numpy):
        def run(self):
            super().run()
            for stream, length_s in seconds.items():
                gpu.launch(stream, length_s)

    protocol = {"name": "adaptive", "budget_s": 0.1}
    times = timing.measure(Launching, Rng(100, "f32"), gpu, protocol, 0)["timing"]
    assert (times["kernel_s"], times.get("clock")) == (pytest.approx(kernel_s), clock)


@pytest.mark.gpu
@pytest.mark.parametrize("stack", ["cupy", "torch"])
def test_a_gpu_shows_work_on_a_stream_that_nobody_declared(stack):
    needs.modules(stack)
    import cupy

    from kernelwatt.runtimes.cuda.runtime import CudaRuntime, _hold

    cycles, stacks = 4_000_000, import_module(stack).cuda

    def spin():
        _hold((1,), (1,), (cupy.int64(cycles),)) if stack == "cupy" else stacks._sleep(cycles)

    def timed(stream):
        def run():
            with stream:
                spin()

        uuid = devices.gpus()[0].uuid
        target = Target(platform="cuda", device_platform="cuda", uuid=uuid, address={})
        gpu = plugin_runtime.for_plugins(CudaRuntime)(target)
        run()
        gpu.choose_clock(run, lambda: None)
        return gpu.by_host_clock, min(gpu.time(run, 1e-4) for _ in range(9))

    side = stacks.Stream(non_blocking=True) if stack == "cupy" else stacks.stream(stacks.Stream())
    on_default, on_side = timed(nullcontext()), timed(side)
    assert (on_default[0], on_side[0]) == (False, True)
    assert on_side[1] > 0.9 * on_default[1]


@pytest.mark.parametrize(
    ("code", "makes_streams"),
    [
        ("torch.cuda.Stream()", True),
        ("cuda.stream()", True),
        ("'cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking)'", True),
        ("'a stream of numbers'", False),
    ],
)
def test_a_stream_is_seen_in_a_backends_helpers(home, code, makes_streams):
    home.write("rng/mine.py", BACKEND.replace("import numpy", "import helper, numpy"))
    home.write("rng/helper.py", code)
    backend = catalog((Plugin(home.root / "rng"),))["rng"].backends["mine"]
    assert backend.makes_streams == makes_streams


def test_a_check_still_gets_the_hosts_arrays_onto_the_gpu():
    class Uploading(TwoStreams):
        def view(self, array):
            return "uploaded", array

    gpu, array = plugin_runtime.for_plugins(Uploading)(), np.zeros(1)
    assert gpu.view(array) == ("uploaded", array)
    assert gpu.fetch(array) is array
    with pytest.raises(ValueError, match=r"cannot copy float64 of shape \(1,\) into float32"):
        gpu.copy(gpu.malloc(np.int64(1), "float32"), array)


def test_threads_are_counted_by_the_time_that_they_use(monkeypatch):
    host, now = plugin_runtime.for_plugins(HostRuntime)(), [0.0]
    host.resident_threads = 16
    monkeypatch.setattr(plugin_runtime, "perf_counter", lambda: now[-1])
    monkeypatch.setattr(plugin_runtime, "process_time", lambda: 3.9 * now[-1])
    assert host.time(lambda: now.append(2.0), 0) == 2
    assert host.cpu_threads == 4


def test_poison_keeps_to_a_view_and_drops_what_it_cannot_overwrite():
    backend = Numpy(Rng(1, "f32"), plugin_runtime.for_plugins(HostRuntime)())
    whole, backend.outputs = np.zeros((2, 2)), ("view", "pair", "scalar", "number", "absent")
    backend.view, backend.pair = whole[:, 0], {"a": np.zeros(1, int), "b": np.zeros((), "uint8")}
    backend.scalar, backend.number = np.float32(1), (1, 2)
    backend.poison()
    assert np.isnan(whole).tolist() == [[True, False]] * 2
    assert [part.item() for part in backend.pair.values()] == [-1, 255]
    assert (backend.scalar, backend.number) == (None, None)

"""Stand-in GPUs for a throw-away checkout. Their cells run on the CPU, and log their use."""

import json

from support import driver

A100, V100 = ("NVIDIA A100-SXM4-40GB", 80), ("Tesla V100-PCIE-32GB", 70)

_RUNTIME = """
import atexit, json, os, time
from kernelwatt.runtimes.cuda import probe
from kernelwatt.runtimes.host.runtime import HostRuntime

class CudaRuntime(HostRuntime):
    def __init__(self, target, library=None):
        super().__init__()
        uuid = target["uuid"]
        [self.gpu] = probe.probe()["gpus"]
        assert self.gpu["uuid"] == uuid
        self.since = time.time()
        time.sleep(float(os.environ.get("STAND_IN_DELAY_S", 0)))
        line = [os.uname().nodename, uuid[:6], self.since, time.time()]
        with open("gpu-uses", "a") as log:
            print(json.dumps(line), file=log)

    def describe(self):
        return {"name": self.gpu["name"]}

RUNTIME = CudaRuntime
"""


def install(checkout, gpus):
    """Add the backends `on_gpu` to rng and `on_gpus` to slab, and drop the ceilings."""
    checkout.env["LD_LIBRARY_PATH"] = driver.install(checkout.root.parent / "driver", gpus)
    checkout.drop_ceilings()
    (checkout.package / "runtimes/cuda/runtime.py").write_text(_RUNTIME)
    rng, slab = (checkout.package / "workloads" / name for name in ("rng", "slab"))
    (rng / "on_gpu.py").write_text((rng / "numpy.py").read_text() + '\n    runtime = "cuda"\n')
    (slab / "on_gpus.py").write_text((slab / "mpi.py").read_text().replace('"mpi"', '"mpi_cuda"'))


def uses(checkout):
    """Return for each process its host, the start of its GPU's UUID, and when it used the GPU."""
    return [json.loads(line) for line in (checkout.root / "gpu-uses").read_text().splitlines()]

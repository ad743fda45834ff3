"""Run a CuPy backend's array code with NumPy, which tests its logic but not its fused kernels."""

import importlib.util
import sys
from functools import cache
from types import ModuleType
from unittest import mock

import numpy as np

from kernelwatt.runtimes.host.runtime import HostRuntime


@cache
def with_numpy(workload):
    """Return the class of the workload's `cupy` backend, and a device for it."""
    stand_in = ModuleType("cupy")
    stand_in.__getattr__ = lambda name: getattr(np, name)
    stand_in.fuse = lambda: np.errstate(all="ignore")  # a GPU does not warn either
    spec = importlib.util.find_spec(f"kernelwatt.workloads.{workload}.cupy")
    module = importlib.util.module_from_spec(spec)
    importlib.import_module(f"kernelwatt.workloads.{workload}.problem")
    with mock.patch.dict(sys.modules, cupy=stand_in):
        spec.loader.exec_module(module)
    return module.Cupy, HostRuntime()

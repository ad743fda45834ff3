"""NVIDIA's cuRAND library, called through its host API."""

import weakref
from ctypes import CDLL, byref, c_size_t, c_uint64, c_void_p
from typing import Any

from cuda.pathfinder import load_nvidia_dynamic_lib

from kernelwatt.api.backend import Backend
from kernelwatt.workloads.rng.problem import Rng

PHILOX = 161  # CURAND_RNG_PSEUDO_PHILOX4_32_10
DYNAMIC_ORDER = 104  # CURAND_ORDERING_PSEUDO_DYNAMIC: lets cuRAND tune its launch for the GPU
# With dynamic ordering, cuRAND 10.4 silently writes only n mod 2^32 numbers, so calls are split.
MAX_PER_CALL = 2**30
GENERATE = {"f32": "curandGenerateUniform", "f64": "curandGenerateUniformDouble"}

library = CDLL(load_nvidia_dynamic_lib("curand").abs_path)


def call(function: str, *arguments: Any) -> None:
    """Call a cuRAND function, and raise RuntimeError if it fails."""
    if status := getattr(library, function)(*arguments):
        raise RuntimeError(f"{function} returned status {status}")


class Curand(Backend[Rng]):
    runtime = "cuda"
    note = "Philox4x32-10, through cuRAND's host API with dynamic ordering."
    outputs = ("values",)

    def allocate(self) -> None:
        self.values = self.device.malloc(self.problem.n, self.problem.dtype)
        self.generator = c_void_p()
        call("curandCreateGenerator", byref(self.generator), PHILOX)
        weakref.finalize(self, call, "curandDestroyGenerator", self.generator)
        call("curandSetGeneratorOrdering", self.generator, DYNAMIC_ORDER)

    def seed(self) -> None:
        call("curandSetPseudoRandomGeneratorSeed", self.generator, c_uint64(self.problem.seed))
        call("curandSetGeneratorOffset", self.generator, c_uint64(0))
        call("curandGenerateSeeds", self.generator)  # otherwise the first timed run would seed

    def run(self) -> None:
        n, generate = self.problem.n, GENERATE[self.problem.precision]
        for start in range(0, n, MAX_PER_CALL):
            output = c_void_p(self.values.data.ptr + start * self.values.itemsize)
            call(generate, self.generator, output, c_size_t(min(n - start, MAX_PER_CALL)))

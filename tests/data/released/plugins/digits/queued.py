import numpy as np
import pyopencl

from kernelwatt import Backend


class Queued(Backend):
    runtime = "opencl"
    outputs = ("digits",)

    def allocate(self):
        self.start = self.device.malloc(self.problem.n, self.problem.dtype)
        self.digits = self.device.malloc(self.problem.n, self.problem.dtype)

    def upload(self):
        self.device.copy(self.start, np.arange(self.problem.n, dtype=self.problem.dtype) % 10)

    def run(self):
        pyopencl.enqueue_copy(self.device.queue, self.digits.data, self.start.data)

    def download(self):
        return self.device.fetch(self.digits)

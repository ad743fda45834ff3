from _stencil import smoothed

from kernelwatt import Backend, Demand

from .problem import Smoothing


class Numpy(Backend[Smoothing]):
    runtime = "host"
    note = "In place, with a padded copy in each pass."
    outputs = ("total",)
    cpu_threads = 1
    own_streams = False

    def footprint(self):
        return 3 * self.problem.output_bytes

    def demand(self):
        least = self.problem.demand
        return Demand(4 * least.read_bytes, 3 * least.written_bytes, least.flops, "temporaries")

    def allocate(self):
        self.values = self.device.malloc((self.problem.n,), self.problem.dtype)

    def upload(self):
        self.device.copy(self.values, self.problem.start)

    def restore(self):
        self.upload()

    def run(self):
        for _ in range(self.problem.passes):
            self.values[:] = smoothed(self.values, self.problem.stencil, self.problem.edges)
        self.total = float(self.values.sum())

    def download(self):
        return self.device.fetch(self.values) * (self.total / self.values.sum())

    def free(self):
        self.values = None

from kernelwatt import Backend


class Loop(Backend):
    note = "The reference, in plain Python."
    outputs = ("end",)
    must_restore = False

    def allocate(self):
        self.end = self.device.malloc(self.problem.n, self.problem.dtype)

    def upload(self):
        self.start = self.problem.start.tolist()

    def run(self):
        a, b, c = self.problem.stencil
        values = self.start
        for _ in range(self.problem.passes):
            if self.problem.edges == "wrap":
                row = [values[-1], *values, values[0]]
            else:
                row = [values[0], *values, values[-1]]
            values = [a * row[i] + b * row[i + 1] + c * row[i + 2] for i in range(len(values))]
        self.end[:] = values

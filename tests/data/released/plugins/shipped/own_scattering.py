import numpy as np

from kernelwatt import Backend


class Scattering(Backend):
    workload = "scattering"
    outputs = ("result",)

    def run(self):
        slab, generator = self.problem, np.random.default_rng(self.problem.seed)
        g, n = slab.g, slab.n
        depth, mu = np.zeros(n), np.ones(n)
        if slab.source == "emission":
            depth, mu = generator.uniform(0, slab.tau, n), generator.uniform(-1, 1, n)
        reflected = transmitted = 0
        while len(mu):
            depth = depth + mu * generator.exponential(size=len(mu))
            reflected += np.count_nonzero(depth < 0)
            transmitted += np.count_nonzero(depth > slab.tau)
            stays = (depth >= 0) & (depth <= slab.tau) & (generator.random(len(mu)) < slab.albedo)
            depth, mu = depth[stays], mu[stays]
            u, v = generator.random((2, len(mu)))
            cosine = (1 + g * g - ((1 - g * g) / (1 - g + 2 * g * u)) ** 2) / (2 * g)
            mu = mu * cosine + np.sqrt(abs((1 - mu**2) * (1 - cosine**2))) * np.cos(np.pi * v)
        self.result = np.array([reflected, transmitted, n - reflected - transmitted])

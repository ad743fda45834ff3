"""Many ranks as one backend on one device.

The first rank runs a protocol as any cell does. Whatever that asks of the backend or the device,
it orders the other ranks to do too, so only one rank ever looks at a clock or a verdict.
"""

import statistics
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from kernelwatt.api.backend import Backend
from kernelwatt.api.problem import Demand, Problem
from kernelwatt.api.runtime import Runtime
from kernelwatt.measure.sampling import MOST_SAMPLES
from kernelwatt.records.schema import Mpi
from kernelwatt.runtimes.mpi.world import WORLD


class Member:
    """One rank's part. Each method in ORDERS is carried out by all ranks together."""

    ORDERS = (
        *("adopt", "allocate", "seed", "upload", "run", "restore", "poison", "download", "free"),
        *("synchronize", "empty_pools", "flush_cache", "report", "dismiss"),
    )
    backend: Backend[Any]

    def __init__(self, kind: type[Backend[Any]], device: Runtime) -> None:
        self.kind, self.device = kind, device
        self.problem: Any = None
        self._communication_s: deque[float] = deque(maxlen=MOST_SAMPLES)

    def order(self, name: str) -> Any:
        code = np.array([self.ORDERS.index(name)])
        WORLD.wait(WORLD.comm.Ibcast(code))
        return self._carry_out(name)

    def serve(self) -> None:
        code = np.zeros(1, int)
        while self.ORDERS[code[0]] != "dismiss":
            WORLD.wait(WORLD.comm.Ibcast(code), may_nap=True)  # a check needs the cores
            self._carry_out(self.ORDERS[code[0]])

    def _carry_out(self, name: str) -> Any:
        if name in ("empty_pools", "flush_cache"):
            return getattr(self.device, name)()
        return (getattr(self, name, None) or getattr(self.backend, name))()

    def adopt(self) -> None:
        """Take up the first rank's problem, without what it has worked out from it."""
        sent = WORLD.comm.bcast(None if WORLD.rank else replace(self.problem))
        self.problem = sent if WORLD.rank else self.problem

    def allocate(self) -> None:
        self.backend = self.kind(self.problem, self.device)
        self.backend.allocate()

    def run(self) -> None:
        WORLD.communication_s = 0
        self.backend.run()
        self._communication_s.append(WORLD.communication_s)

    def free(self) -> None:
        self.backend.free()
        del self.backend

    def synchronize(self) -> None:
        self.device.synchronize()
        WORLD.wait(WORLD.comm.Ibarrier())

    def report(self) -> Any:
        return WORLD.comm.gather(list(self._communication_s))

    def dismiss(self) -> None:
        pass


class Team(Runtime):
    """The ranks' devices, as the first rank sees them."""

    def __init__(self, member: Member, cards: int) -> None:
        self.member, self._own, self._cards = member, member.device, cards
        self.has_own_memory = self._own.has_own_memory
        self.resident_threads = self._own.resident_threads

    def time(self, work: Callable[[], None], enqueue_s: float) -> float:
        """By the host's clock, from when all ranks are ready until the last is done."""
        self.flush_cache()
        self.synchronize()
        start = perf_counter()
        work()
        self.synchronize()
        return perf_counter() - start

    def teamwork(self, samples: int) -> Mpi:
        by_rank = np.array(self.member.order("report"))[:, -samples:]
        return Mpi(
            communication_s=statistics.median(by_rank.mean(axis=0).tolist()),
            hosts=WORLD.hosts,
            cores=WORLD.cores,
            cards=self._cards,
            oversubscribed=WORLD.is_oversubscribed,
            library=WORLD.library,
        )

    def synchronize(self) -> None:
        self.member.order("synchronize")

    def empty_pools(self) -> None:
        self.member.order("empty_pools")

    def flush_cache(self) -> None:
        self.member.order("flush_cache")

    def available_bytes(self) -> int:
        return self._own.available_bytes()

    def view(self, array: Any) -> Any:
        return self._own.view(array)

    def poison(self, array: Any) -> None:
        self._own.poison(array)

    def describe(self) -> Any:
        return self._own.describe()

    def conditions(self) -> Any:
        return self._own.conditions()


class OnEveryRank(Backend[Problem]):
    """The team's backend. What it declares is that of all ranks together."""

    cpu_threads = WORLD.size
    outputs = ()

    def __init__(self, problem: Problem, device: Team) -> None:
        super().__init__(problem, device)
        self._member, self._order = device.member, device.member.order
        self._declared = device.member.kind(problem, device.member.device)
        if self._member.problem is not problem:
            self._member.problem = problem
            self._order("adopt")

    def footprint(self) -> int:
        return self._declared.footprint()

    def demand(self) -> Demand:
        return self._declared.demand()

    @property
    def must_restore(self) -> bool:
        return self._declared.must_restore

    def allocate(self) -> None:
        self._order("allocate")
        self.grid = self._member.backend.grid

    def seed(self) -> None:
        self._order("seed")

    def upload(self) -> None:
        self._order("upload")

    def run(self) -> None:
        self._order("run")

    def restore(self) -> None:
        self._order("restore")

    def poison(self) -> None:
        self._order("poison")

    def download(self) -> Any:
        return self._order("download")

    def free(self) -> None:
        self._order("free")

"""The ranks of a cell, and the ways in which a backend's data travel between them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter, sleep
from typing import Any

import numpy as np
from mpi4py import MPI

from kernelwatt.runtimes.host import cpu

PATIENCE_S, NAP_S = 0.1, 2e-4


class World:
    def __init__(self) -> None:
        self.comm = MPI.COMM_WORLD
        self.rank, self.size = self.comm.rank, self.comm.size
        self.communication_s = 0.0
        """This rank's time in the methods below, with its waits for slower ranks."""
        self.library = "{} {}".format(MPI.get_vendor()[0], ".".join(map(str, MPI.get_vendor()[1])))

        everyone = self.comm.allgather((MPI.Get_processor_name(), os.sched_getaffinity(0)))
        hosts: dict[str, list[set[int]]] = {}
        for host, affinity in everyone:
            hosts.setdefault(host, []).append(affinity)
        cores = {host: cpu.usable_cores(set().union(*own)) for host, own in hosts.items()}
        self.hosts, self.cores = len(hosts), sum(cores.values())
        self.is_oversubscribed = any(len(hosts[host]) > cores[host] for host in hosts)

    def share(self, n: int, rank: int | None = None) -> range:
        """Which of n items a rank owns. It may be none."""
        rank = self.rank if rank is None else rank
        return range(n * rank // self.size, n * (rank + 1) // self.size)

    def own_columns(self, array: Any) -> Any:
        own = self.share(array.shape[1])
        return np.ascontiguousarray(array[:, own.start : own.stop])

    def ring(self, block: Any, n: int) -> Iterator[Any]:
        """Every rank's share of n columns, our own first. Each is passed on while it is in use."""
        left, right = (self.rank - 1) % self.size, (self.rank + 1) % self.size
        for hop in range(1, self.size):
            with self._communicating():
                columns = len(self.share(n, (self.rank - hop) % self.size))
                arriving = np.empty((len(block), columns), block.dtype)
                requests = [self.comm.Irecv(arriving, left), self.comm.Isend(block, right)]
                MPI.Request.Testall(requests)  # MPI may start nothing until it is called again
            yield block
            with self._communicating():
                self.wait(*requests)
            block = arriving
        yield block

    def gather(self, block: Any, n: int) -> Any:
        """All n columns on the first rank, and None on the others."""
        counts = [len(block) * len(self.share(n, rank)) for rank in range(self.size)]
        own, whole = block.T.copy(), np.empty((0 if self.rank else n, len(block)), block.dtype)
        with self._communicating():
            self.wait(self.comm.Igatherv(own, None if self.rank else (whole, counts)))
        return None if self.rank else whole.T

    def add_up(self, *arrays: Any) -> None:
        """Replace each array by its sum over the ranks."""
        with self._communicating():
            self.wait(*(self.comm.Iallreduce(MPI.IN_PLACE, array) for array in arrays))

    def wait(self, *requests: Any, may_nap: bool = False) -> None:
        """MPI's own wait spins, and would keep a core from the very rank that it waits for."""
        pending, deadline = list(requests), perf_counter() + PATIENCE_S
        while not MPI.Request.Testall(pending):
            if may_nap and perf_counter() > deadline:
                sleep(NAP_S)
            elif self.is_oversubscribed:
                os.sched_yield()

    @contextmanager
    def _communicating(self) -> Iterator[None]:
        start = perf_counter()
        yield
        self.communication_s += perf_counter() - start


WORLD = World()

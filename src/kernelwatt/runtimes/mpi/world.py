"""The MPI ranks of a cell, and the operations that move a backend's data between them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter, sleep
from typing import Any

import numpy as np
from mpi4py import MPI

from kernelwatt.runtimes.host import cpu

POLL_S, SLEEP_S = 0.1, 2e-4
"""A wait that may sleep first polls for `POLL_S`, and then sleeps `SLEEP_S` between polls."""


class World:
    """This process's view of MPI_COMM_WORLD, and of the hosts and cores that its ranks have."""

    def __init__(self) -> None:
        self.comm = MPI.COMM_WORLD
        self.rank, self.size = self.comm.rank, self.comm.size
        self.communication_s = 0.0
        """This rank's time in `ring`, `gather` and `add_up`, including waits for slower ranks."""
        self.library = "{} {}".format(MPI.get_vendor()[0], ".".join(map(str, MPI.get_vendor()[1])))

        everyone = self.comm.allgather((MPI.Get_processor_name(), os.sched_getaffinity(0)))
        hosts: dict[str, list[set[int]]] = {}
        for host, affinity in everyone:
            hosts.setdefault(host, []).append(affinity)
        cores = {host: cpu.usable_cores(set().union(*own)) for host, own in hosts.items()}
        self.hosts, self.cores = len(hosts), sum(cores.values())
        self.is_oversubscribed = any(len(hosts[host]) > cores[host] for host in hosts)

    def share(self, n: int, rank: int | None = None) -> range:
        """Return which of n items a rank owns (by default, this rank). The range may be empty."""
        rank = self.rank if rank is None else rank
        return range(n * rank // self.size, n * (rank + 1) // self.size)

    def own_columns(self, array: Any) -> Any:
        """Return this rank's share of the array's columns, as a contiguous array."""
        own = self.share(array.shape[1])
        return np.ascontiguousarray(array[:, own.start : own.stop])

    def ring(self, block: Any, n: int) -> Iterator[Any]:
        """Yield every rank's share of n columns, starting with this rank's own `block`.

        The blocks travel round a ring of ranks. Each is sent on while the caller works on it.
        """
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
        """Collect every rank's block. Return all n columns on rank 0, and None on the others."""
        counts = [len(block) * len(self.share(n, rank)) for rank in range(self.size)]
        own, whole = block.T.copy(), np.empty((0 if self.rank else n, len(block)), block.dtype)
        with self._communicating():
            self.wait(self.comm.Igatherv(own, None if self.rank else (whole, counts)))
        return None if self.rank else whole.T

    def add_up(self, *arrays: Any) -> None:
        """Replace each array, in place, by its sum over all ranks."""
        with self._communicating():
            self.wait(*(self.comm.Iallreduce(MPI.IN_PLACE, array) for array in arrays))

    def wait(self, *requests: Any, may_nap: bool = False) -> None:
        """Wait for the requests to complete. With `may_nap`, a long wait sleeps between polls.

        MPI's own wait spins. With more ranks than cores, it would take the core from the very rank
        that it is waiting for.
        """
        pending, deadline = list(requests), perf_counter() + POLL_S
        while not MPI.Request.Testall(pending):
            if may_nap and perf_counter() > deadline:
                sleep(SLEEP_S)
            elif self.is_oversubscribed:
                os.sched_yield()

    @contextmanager
    def _communicating(self) -> Iterator[None]:
        start = perf_counter()
        yield
        self.communication_s += perf_counter() - start


WORLD = World()

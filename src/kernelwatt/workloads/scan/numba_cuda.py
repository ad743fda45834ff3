"""Plain Numba CUDA: a reduce-then-scan in two kernels.

Each block owns one contiguous share of the keys. The first kernel sums each share. The second scans
each share, starting from the sum of the shares before it.
"""

from numba import cuda, uint32

from kernelwatt.api.problem import Array, Demand
from kernelwatt.api.runtime import BLOCK_THREADS, Grid
from kernelwatt.workloads.keys.backends import ScanBackend

# Keys per thread in a tile. It is odd, so that the threads start in different shared-memory banks.
ITEMS = 15
TILE = BLOCK_THREADS * ITEMS


@cuda.jit(device=True)
def block_scan(own: int, totals: Array) -> tuple[int, int]:
    """Return the sum of `own` over the block's earlier threads, and its sum over all threads."""
    thread = cuda.threadIdx.x
    through, step = uint32(own), 1
    while step < BLOCK_THREADS:
        totals[thread] = through
        cuda.syncthreads()
        if thread >= step:
            through = uint32(through + totals[thread - step])
        cuda.syncthreads()
        step *= 2
    totals[thread] = through
    cuda.syncthreads()
    whole = totals[BLOCK_THREADS - 1]
    cuda.syncthreads()
    return uint32(through - own), whole


@cuda.jit(device=True)
def block_total(items: Array, start: int, end: int, totals: Array) -> int:
    """Return the sum of `items[start:end]`, which the block's threads compute together."""
    own = uint32(0)
    for i in range(start + cuda.threadIdx.x, end, BLOCK_THREADS):
        own = uint32(own + items[i])
    return block_scan(own, totals)[1]  # type: ignore[no-any-return]


@cuda.jit(cache=True)
def add_shares(keys: Array, shares: Array, share: int) -> None:
    """Write the sum of each block's `share` keys to `shares`."""
    totals = cuda.shared.array(BLOCK_THREADS, uint32)
    start = cuda.blockIdx.x * share
    total = block_total(keys, start, min(start + share, keys.size), totals)
    if cuda.threadIdx.x == 0:
        shares[cuda.blockIdx.x] = total


@cuda.jit(cache=True)
def scan_shares(keys: Array, sums: Array, shares: Array, share: int) -> None:
    """Scan each block's share of the keys, one shared-memory tile at a time."""
    tile = cuda.shared.array(TILE, uint32)
    totals = cuda.shared.array(BLOCK_THREADS, uint32)
    thread, first = cuda.threadIdx.x, cuda.blockIdx.x * share
    carried = block_total(shares, 0, cuda.blockIdx.x, totals)
    for start in range(first, min(first + share, keys.size), TILE):
        for k in range(ITEMS):
            i = k * BLOCK_THREADS + thread
            tile[i] = keys[start + i] if start + i < keys.size else uint32(0)
        cuda.syncthreads()
        own = uint32(0)
        for k in range(ITEMS):
            own = uint32(own + tile[thread * ITEMS + k])
        before, whole = block_scan(own, totals)
        running = uint32(carried + before)
        for k in range(ITEMS):
            key = tile[thread * ITEMS + k]
            tile[thread * ITEMS + k] = running
            running = uint32(running + key)
        cuda.syncthreads()
        for k in range(ITEMS):
            i = k * BLOCK_THREADS + thread
            if start + i < keys.size:
                sums[start + i] = tile[i]
        carried = uint32(carried + whole)


class NumbaCuda(ScanBackend):
    runtime = "cuda"
    note = "Reduce, then scan: two kernels, which read the keys twice. Numba has no built-in scan."
    grid: Grid

    def demand(self) -> Demand:
        return self.problem.demand._replace(read_bytes=2 * self.problem.output_bytes)

    def empty(self) -> Array:
        return cuda.device_array(self.problem.n, self.problem.dtype)

    def allocate(self) -> None:
        super().allocate()
        tiles = -(-self.problem.n // TILE)
        self.share = TILE * -(-tiles * BLOCK_THREADS // (2 * self.device.resident_threads))
        self.grid = Grid(-(-self.problem.n // self.share), BLOCK_THREADS)
        self.shares = cuda.device_array(self.grid.blocks, self.problem.dtype)

    def upload(self) -> None:
        self.keys.copy_to_device(self.problem.keys)

    def run(self) -> None:
        add_shares[self.grid](self.keys, self.shares, self.share)
        scan_shares[self.grid](self.keys, self.sums, self.shares, self.share)

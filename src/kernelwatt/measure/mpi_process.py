"""One rank of a cell. A launcher starts it with the first rank's job file and outcome file."""

import json
import os
import sys
import traceback
from pathlib import Path
from time import perf_counter
from typing import Any

from kernelwatt.measure import process
from kernelwatt.measure.job import Job
from kernelwatt.records.files import write_atomically
from kernelwatt.records.schema import Outcome


def main(request: Path, reply: Path) -> None:
    start = perf_counter()
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        write_atomically(reply, process.failure(error).encode())
        raise SystemExit(1) from None
    world, job = MPI.COMM_WORLD, None
    try:
        job = world.bcast(None if world.rank else json.loads(request.read_text()))
        if world.size != job["record"]["ranks"]:
            raise RuntimeError(
                f"{job['record']['ranks']} ranks were asked for, but the launcher started a world"
                f" of {world.size}: is it from another MPI than mpi4py's {MPI.get_vendor()[0]}?"
            )
        if outcome := _take_part(job, start):
            write_atomically(reply, json.dumps(outcome, allow_nan=False).encode())
    except Exception as error:
        traceback.print_exc()
        try:  # the other ranks may be waiting for this one
            write_atomically(reply, process.failure(error, job).encode())
        finally:
            world.Abort(1)


def _take_part(job: Job, start: float) -> Outcome | None:
    from kernelwatt.measure import mpi_runtime
    from kernelwatt.runtimes.mpi.world import WORLD

    cards = job["cards"]
    if job["record"]["device_kind"] == "gpu" and not cards:
        cards = WORLD.comm.allgather(_own_card(job["record"]["device"], WORLD.comm))
    if cards:
        job["uuid"] = os.environ["CUDA_VISIBLE_DEVICES"] = cards[WORLD.rank % len(cards)]
    member = mpi_runtime.Member(*process.load(job))
    if WORLD.rank:
        member.serve()
        return None
    device = mpi_runtime.Team(member, len(set(cards)))
    device.synchronize()
    outcome = process.carry_out(job, mpi_runtime.OnEveryRank, device, perf_counter() - start)
    member.order("dismiss")
    return outcome


def _own_card(model: str, world: Any) -> str:
    """The ranks of a node take its cards in turn. A launcher may show each only its own."""
    from mpi4py import MPI

    from kernelwatt.runtimes import devices

    host = MPI.Get_processor_name()
    turn: int = world.allgather(host)[: world.rank].count(host)
    for card in devices.gpus():
        if card.name == model:
            return card.uuids[turn % len(card.uuids)]
    found = ", ".join(card.absent or card.name for card in devices.gpus())
    raise RuntimeError(f"rank {world.rank} landed on a node with {found}, not {model}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

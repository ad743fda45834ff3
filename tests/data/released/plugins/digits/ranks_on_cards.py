from .right import Right


class RanksOnCards(Right):
    runtime = "mpi_cuda"

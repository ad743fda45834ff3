from .right import Right


class Ranks(Right):
    runtime = "mpi"

"""MPI, on top of any platform. Only `world` imports mpi4py, which initialises MPI."""

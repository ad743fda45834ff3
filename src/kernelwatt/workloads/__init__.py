"""The shipped workloads. Each is a folder with a `problem.py` and one file per backend."""

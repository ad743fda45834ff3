"""The problems, a folder each: `problem.py` and one file per backend."""

"""Checked, repeatable benchmarks of numerical stacks. The modules of this package are internal."""

__version__ = "0.1.0"

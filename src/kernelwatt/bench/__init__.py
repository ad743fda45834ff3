"""Measure Python functions in the process of their caller."""

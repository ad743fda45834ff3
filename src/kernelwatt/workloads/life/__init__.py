"""The life workload: Conway's Game of Life, and other Life-like cellular automata."""

"""Run a whole program, read its answer and its timer from its output, and measure it."""

"""Check and measure one cell, inside a process of its own."""

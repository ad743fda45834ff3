"""The measuring protocol, as it runs inside a cell's own process."""

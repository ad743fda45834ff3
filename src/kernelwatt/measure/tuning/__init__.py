"""Search among a backend's variants: choose which to try, time each, and pick the finalists."""

"""The arithmetic ceiling: peak floating-point operations per second."""

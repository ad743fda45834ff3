"""The rate of floating-point arithmetic."""

"""The record format, and the files that hold records."""

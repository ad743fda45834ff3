"""The `kernelwatt` command."""

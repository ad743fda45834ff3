"""Compare the kernel times of two bundles, as `kernelwatt compare` does."""

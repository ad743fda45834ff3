"""The OpenCL platform, for the GPU of any vendor and for the CPU."""

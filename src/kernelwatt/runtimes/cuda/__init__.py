"""The CUDA platform, for NVIDIA GPUs. Only `runtime` and `nvml` import a GPU library."""

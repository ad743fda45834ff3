"""NVIDIA cards. Only `runtime` and `nvml` import a GPU library."""

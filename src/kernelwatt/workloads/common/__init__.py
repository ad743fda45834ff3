"""Code that the backends of several workloads share."""

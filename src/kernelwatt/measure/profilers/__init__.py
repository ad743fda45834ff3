"""Run nsys, nvprof and ncu, and read what they write."""

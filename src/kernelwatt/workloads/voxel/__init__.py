"""The voxel workload: photon transport in three dimensions."""

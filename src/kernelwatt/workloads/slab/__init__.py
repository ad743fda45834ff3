"""The slab workload: Monte Carlo transport of particles through absorbing layers."""

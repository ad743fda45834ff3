"""The scattering workload: Monte Carlo transport of photons through a slab."""

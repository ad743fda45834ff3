"""Particles crossing absorbing layers."""

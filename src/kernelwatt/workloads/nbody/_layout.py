"""The layout of a state array, which has one column per body. _leapfrog.cuh uses the same one."""

X, MASS, V, A = slice(0, 3), 3, slice(4, 7), slice(7, 10)
"""The rows that hold the positions, the masses, the velocities and the accelerations."""
SOURCE_ROWS, START_ROWS, STATE_ROWS = 4, 7, 10
"""How many leading rows of a state each kind of array has.

A source (a body that attracts others) needs only position and mass. The initial conditions add the
velocity, and the full state adds the acceleration.
"""

"""The dsmc workload: a rarefied gas, simulated by direct simulation Monte Carlo (DSMC).

The gas fills a periodic box, which is divided into a grid of cells. Each time step moves every
particle in a straight line, and then collides random pairs of particles that share a cell. Outside
report.py, "cell" in this package means such a grid cell.

Each step also produces tallies: sums over its collisions, such as how many there were. The check
compares them with kinetic theory. _layout.py lists the tallies and the units.
"""

"""The settings of the energy protocols. All are in seconds."""

WINDOW_S = 3.0
"""The length of a measurement window, before it is rounded up to whole runs."""
SETTLE_S = 0.8
"""How long the load runs before a window opens. A GPU overshoots its power cap about this long."""
AVERAGING_S = 1.0
"""Recent GPUs report their power as a mean over this period."""
SENSOR_PERIOD_S = 0.1
"""How often recent GPUs update their power and energy. Older GPUs' 20 ms divides it."""
IDLE_S = 0.35
"""How long the idle power is measured for."""
STATE_INTERVAL_S = 0.2
"""The time between samples of the GPU's clocks, temperature and utilisation in a window."""
POWER_INTERVAL_S = 0.05
"""The time between samples of the power, on a GPU without an energy counter."""
HOST_INTERVAL_S = 0.02
"""The time between readings of the host's energy counters in a window."""
HOST_SETTLE_S = 0.2
"""The wait before the host's idle power is measured. OpenMP's threads may spin this long."""
RUN_BATCH_S, PASS_BATCH_S = 0.05, 0.005
"""Roughly how often a loop synchronises with the GPU and counts its finished runs.

The first is for loops of runs. The second, for loops of whole passes, can be shorter because a pass
synchronises anyway.
"""

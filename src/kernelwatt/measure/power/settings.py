"""The settings of the energy protocols. They are part of every energy record's source hash."""

VERSION = 1
"""Raise it when a change in energy/ can change a figure."""

WINDOW_S = 3.0
SETTLE_S = 0.8
"""Of load before a window. A card overshoots its power cap for about this long."""
AVERAGING_S = 1.0
"""Recent cards report their power as a mean over this long."""
IDLE_S = 0.35
STATE_INTERVAL_S = 0.2
POWER_INTERVAL_S = 0.05
QUEUED_S, PASSES_S = 0.05, 0.005
"""About how often a loop waits for the card and counts its runs. A pass waits for it anyway."""

SETTINGS = (
    *(WINDOW_S, SETTLE_S, AVERAGING_S, IDLE_S),
    *(STATE_INTERVAL_S, POWER_INTERVAL_S, QUEUED_S, PASSES_S),
)

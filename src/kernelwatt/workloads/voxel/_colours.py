"""The logarithmic colour scale of a slice of the map."""

import numpy as np

DECADES = 6
LEVELS = 4 * DECADES
"""The number of colours. With few of them, the PNG of a noisy map stays small."""

_STOPS = [(30, 15, 80), (115, 30, 125), (205, 65, 90), (250, 150, 40), (255, 250, 180)]
_AT = np.linspace(0, len(_STOPS) - 1, LEVELS)
_RAMP = np.transpose([np.interp(_AT, range(len(_STOPS)), own) for own in np.transpose(_STOPS)])

PALETTE = bytes(3) + _RAMP.astype(np.uint8).tobytes()
"""The red, green and blue of each pixel value: black for 0, and then dark violet to pale yellow."""

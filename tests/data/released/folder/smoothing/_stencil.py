import numpy as np


def smoothed(values, stencil, edges):
    padded = np.pad(values, 1, edges)
    return stencil[0] * padded[:-2] + stencil[1] * padded[1:-1] + stencil[2] * padded[2:]

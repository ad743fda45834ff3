"""Input files for tests, with patterns and bodies written from well-known coordinates."""

import numpy as np

from kernelwatt.api.inputs import read_input
from kernelwatt.workloads.life._formats import read_pattern
from kernelwatt.workloads.nbody._bodies import read_bodies
from kernelwatt.workloads.voxel._media import read_media
from kernelwatt.workloads.voxel._volume import read_volume

R_PENTOMINO = "x = 3, y = 3\nb2o$2o$bo!"
ACORN = "x = 7, y = 3\nbo$3bo$2o2b3o!"
DIEHARD = "x = 8, y = 3\n6bo$2o$bo3b3o!"
GLIDER = "x = 3, y = 3\nbo$2bo$3o!"

PERIOD = 6.32591398
FIGURE_EIGHT = """mass,x,y,z,vx,vy,vz
1,0.97000436,-0.24308753,0,0.466203685,0.43236573,0
1,-0.97000436,0.24308753,0,0.466203685,0.43236573,0
1,0,0,0,-0.93240737,-0.86473146,0
"""


def saved(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def pattern(folder, content):
    return read_input(saved(folder / "pattern", content), read_pattern)


def bodies(folder, content):
    return read_input(saved(folder / "bodies.csv", content), read_bodies)


def volume(folder, labels):
    np.save(folder / "volume.npy", labels)
    return read_input(folder / "volume.npy", read_volume, is_binary=True)


def media(folder, content):
    return read_input(saved(folder / "media.csv", content), read_media)

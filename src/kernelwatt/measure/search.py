"""When a search is possible. `execution/search.py` runs one, with the parts in `tuning/`."""

from kernelwatt.measure import energy
from kernelwatt.measure.measurement import Placement


def skip_reason(placement: Placement) -> str:
    """Return why a search for its objective, which is the `protocol`, is impossible, or ""."""
    return energy.skip_reason(placement) if placement.protocol == "energy" else ""

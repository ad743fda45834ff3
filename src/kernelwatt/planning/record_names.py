"""The name under which a record is stored."""

from kernelwatt.planning.fingerprints import fingerprint
from kernelwatt.records.key import CellKey
from kernelwatt.records.schema import Record


def name_of(record: Record) -> str:
    """Return the name under which a record is stored, such as "rng-numpy-f32-1000-HASH".

    A user's free text enters only through the hash, so the name is safe in paths and shells.
    """
    key = CellKey.of(record)
    # Axes at their defaults are left out, so that adding an axis renames no record.
    hashed = key._asdict() | {"axes": key.axes.non_default()}
    digest = fingerprint(hashed, record["source_hash"], record["environment_hash"])
    return f"{key.workload}-{key.backend}-{key.precision}-{key.n}-{digest}"

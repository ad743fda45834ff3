"""Read the energy counters of the CPUs and their memory (RAPL) from Linux's powercap files."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from kernelwatt.runtimes.base import NoReading
from kernelwatt.runtimes.host import cpu

POWERCAP = Path("/sys/class/powercap")
MAX_STEP_S = 0.05
"""A counter is updated about every millisecond. One that does not change for this long is stuck."""
MAX_POWER_W = 5000
"""No zone draws this much, so a counter that seems to was reset, as by a suspend."""

ABSENT = "this machine has no RAPL counters"
FORBIDDEN = "this user may not read the RAPL counters"
STUCK = "the RAPL counters do not advance, as in most virtual machines"


class _Zone:
    """One counter, such as that of a package (a CPU socket) or of its memory."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self._file = name, folder / "energy_uj"
        self._range_uj = _read_number(folder / "max_energy_range_uj")
        self._last_uj = _read_number(self._file)

    def increase_j(self) -> float:
        """Return the energy since the last read. The counter may have wrapped round once."""
        before_uj, self._last_uj = self._last_uj, _read_number(self._file)
        return (self._last_uj - before_uj + self._range_uj * (self._last_uj < before_uj)) / 1e6


class Counters:
    """The counters of every package, and of its memory where that has one.

    A counter wraps round after a few minutes of full load, so `increase_j` must be called more
    often than that.

    Raises:
        NoReading: There is no package's counter, or one of them is unreadable or stuck.
    """

    def __init__(
        self,
        powercap: Path,
        now: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        packages, memories = [], []
        for name, folder in _packages(powercap):
            packages.append(_Zone(name, folder))
            for subzone in _zone_folders(folder):
                with suppress(NoReading):
                    if _read(subzone / "name") == "dram":
                        memories.append(_Zone(f"{name}/dram", subzone))
        if not packages:
            raise NoReading(ABSENT)
        sleep(MAX_STEP_S)
        if not all(zone.increase_j() for zone in packages):
            raise NoReading(STUCK)
        # Some desktop CPUs list a dram zone that never counts.
        self._zones = packages + [zone for zone in memories if zone.increase_j()]
        self._now, self._read_at_s = now, now()
        self.zones = [zone.name for zone in self._zones]

    def restart(self) -> None:
        """Count from now on, however long ago the last read was."""
        self._read_at_s = self._now()
        for zone in self._zones:
            zone.increase_j()

    def increase_j(self) -> float:
        """Return the energy of all the zones since the last read, or raise NoReading."""
        began_s, increases = self._now(), [zone.increase_j() for zone in self._zones]
        elapsed_s, self._read_at_s = self._now() - self._read_at_s, began_s
        if not all(0 <= joules <= MAX_POWER_W * (elapsed_s + MAX_STEP_S) for joules in increases):
            raise NoReading("a RAPL counter was reset during the measurement")
        return sum(increases)


@cache
def skip_reason() -> str:
    """Return why this machine's counters cannot be read, or "" if they can."""
    try:
        Counters(POWERCAP)
    except NoReading as error:
        return str(error)
    return ""


def _packages(powercap: Path) -> Iterator[tuple[str, Path]]:
    """Yield the name and the folder of each package's zone, such as "package-0".

    The other zones overlap with these: core and uncore are parts of a package, psys is the whole
    machine, and intel-rapl-mmio is a second way to read a package.
    """
    # Older kernels give each die of an AMD package a zone, but all show the package's one counter.
    dies_share_a_counter = bool(re.search("AMD|Hygon", cpu.model()))
    seen = set()
    for folder in _zone_folders(powercap / "intel-rapl"):  # AMD's driver uses this name too
        if match := re.fullmatch(r"(package-\d+)(-die-\d+)?", _read(folder / "name")):
            name = match[1] if dies_share_a_counter else match[0]
            if name not in seen:
                seen.add(name)
                yield name, folder


def _zone_folders(parent: Path) -> list[Path]:
    return sorted(parent.glob("intel-rapl:*"))


def _read_number(path: Path) -> int:
    if not (text := _read(path)).isdecimal():
        raise NoReading(f"{path} does not hold a number")
    return int(text)


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except PermissionError:
        raise NoReading(FORBIDDEN) from None
    except OSError as error:
        raise NoReading(f"{path}: {error.strerror}") from None

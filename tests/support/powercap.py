"""A simulated tree of Linux's powercap files, whose counters follow a known power."""

from kernelwatt.runtimes.host import rapl

RANGE_UJ = 262_143_328_850
SERVER = {
    "intel-rapl/intel-rapl:0": ("package-0", 0.5),
    "intel-rapl/intel-rapl:0/intel-rapl:0:0": ("core", 0.4),
    "intel-rapl/intel-rapl:0/intel-rapl:0:1": ("uncore", 0.05),
    "intel-rapl/intel-rapl:0/intel-rapl:0:2": ("dram", 0.06),
    "intel-rapl/intel-rapl:1": ("psys", 1.4),
    "intel-rapl/intel-rapl:2": ("package-1", 0.4),
    "intel-rapl/intel-rapl:2/intel-rapl:2:0": ("dram", 0.04),
    "intel-rapl-mmio/intel-rapl-mmio:0": ("package-0", 0.5),
}
"""The name of each zone, and its share of the true energy, by folder."""
SERVER_ZONES = ["package-0", "package-1", "package-0/dram", "package-1/dram"]


class Powercap:
    """Zones in `folder` whose counters follow `joules()`, the host's true energy until now.

    The counters are computed when they are read, so that they can follow a simulated clock.
    """

    def __init__(self, folder, monkeypatch, joules, zones=SERVER, range_uj=RANGE_UJ):
        self.folder, self.joules, self.range_uj = folder / "powercap", joules, range_uj
        self.shares = {
            self.folder / zone / "energy_uj": share for zone, (_, share) in zones.items()
        }
        self.errors = {}
        """The OSError that reading a counter raises, by its file."""
        for zone, (name, _) in zones.items():
            (self.folder / zone).mkdir(parents=True)
            (self.folder / zone / "name").write_text(f"{name}\n")
            (self.folder / zone / "max_energy_range_uj").write_text(f"{range_uj}\n")
        read_text = rapl.Path.read_text

        def read(path, *arguments, **options):
            if path in self.errors:
                raise self.errors[path]
            if path in self.shares:
                return f"{self.counter_uj(path)}\n"
            return read_text(path, *arguments, **options)

        monkeypatch.setattr(rapl.Path, "read_text", read)
        monkeypatch.setattr(rapl, "POWERCAP", self.folder)
        monkeypatch.setattr(rapl, "skip_reason", rapl.skip_reason.__wrapped__)
        monkeypatch.setattr(rapl.cpu, "model", lambda: "Intel Xeon")

    def counter_uj(self, path):
        """Start just below the end of the range, so that every counter soon wraps round."""
        return round(self.joules() * self.shares[path] * 1e6 - 10**6) % self.range_uj

    def forbid(self):
        self.errors = dict.fromkeys(self.shares, PermissionError(13, "Permission denied"))

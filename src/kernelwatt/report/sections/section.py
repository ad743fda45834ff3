"""The timed cells of one setting, from which each part of its section is made."""

from functools import cached_property

from kernelwatt.analysis.groups import setting
from kernelwatt.analysis.ranking import Ranking, rank_cells, sizes_to_rank
from kernelwatt.analysis.unranked import is_ranked
from kernelwatt.records.key import group_by
from kernelwatt.records.schema import Record
from kernelwatt.report import names
from kernelwatt.report.results import Results


class Section:
    """One setting's cells on all devices. `timed` has all of them, and `cells` the ranked ones."""

    def __init__(self, timed: list[Record], results: Results) -> None:
        self.results, self.measurements = results, results.measurements
        self.timed = sorted(timed, key=lambda cell: cell["device_kind"] != "gpu")
        self.cells = list(filter(is_ranked, self.timed))
        self.by_device = group_by(self.timed, lambda cell: cell["device"])
        self.setting, self.unit = setting(timed[0]), timed[0]["unit"]
        self.name = names.of_setting(self.setting)

    def file_name(self, *parts: object) -> str:
        """Return the name of one of the section's files, such as "rng-f32-4f0c21-ranking-1000"."""
        return f"{self.name}-{names.joined(*parts)}"

    def ranking(self, cells: list[Record], n: int) -> Ranking:
        """Rank those of the cells that have this size by their kernel time."""
        return rank_cells((cell for cell in cells if cell["n"] == n), "kernel_s", self.measurements)

    @cached_property
    def rankings(self) -> dict[int, Ranking]:
        """The ranking of all devices' cells, at every size at which the section shows a ranking."""
        groups = self.timed, *self.by_device.values()
        sizes = dict.fromkeys(n for cells in groups for n in sizes_to_rank(cells))
        return {n: self.ranking(self.timed, n) for n in sizes}

"""`kernelwatt compare`: find the two bundles, print their comparison, and set the exit status."""

import re
from pathlib import Path

from kernelwatt import shipped
from kernelwatt.analysis.compare.gate import ALL, Gate
from kernelwatt.analysis.compare.matching import compare, own_cells
from kernelwatt.analysis.compare.metrics import KERNEL_TIME, METRICS
from kernelwatt.api.errors import BadInput, quote, unknown
from kernelwatt.cli import compare_json, compare_output
from kernelwatt.config import loader, parsers, study
from kernelwatt.records import bundle, history
from kernelwatt.records.kinds import CELL
from kernelwatt.records.schema import Record
from kernelwatt.runtimes.device import Device
from kernelwatt.runtimes.devices import named

_FORMS = {
    "table": compare_output.table,
    "markdown": compare_output.markdown,
    "json": compare_json.text,
}


def compare_bundles(
    names: list[str],
    is_previous: bool,
    devices: tuple[str, str] | None,
    of: list[str],
    threshold_text: str,
    form: str,
) -> int:
    """Print the comparison in the given form. Return 1 if a cell regressed or broke, else 0."""
    metrics, threshold = _metrics(of), _threshold(threshold_text)
    if len(names) not in ((0, 1) if is_previous else (2,)):
        raise BadInput("give two bundles, OLD and NEW, or --previous and one study")
    paths = _with_previous(next(iter(names), "default")) if is_previous else list(map(_file, names))
    bundles = [bundle.read(path) for path in paths]
    if devices:
        old, new = map(_on_device, bundles, devices, paths)
    else:
        old, new = map(own_cells, bundles)
    found = compare(old, new, across_devices=bool(devices))
    if not found.pairs and not found.is_broken:
        for cell in found.no_longer_ok[:1]:
            raise BadInput(f"no ok cell of {paths[0]} was measured in {paths[1]}: {cell['reason']}")
        raise BadInput(f"no ok cell of {paths[0]} is in {paths[1]}{_hint(old, new, bool(devices))}")
    gate = Gate(found, bundles[0], bundles[1], metrics, threshold)
    print(_FORMS[form](gate, [str(path) for path in paths]))
    if gate.has_regressed:
        return 1
    for result in gate.unchecked[:1]:
        why = result.gaps[0].reason
        raise BadInput(f"--of: {result.metric.name} could be compared in no cell: {why}")
    return 0


def _metrics(options: list[str]) -> list[str]:
    """Return the names in the `--of` options, each of which may list several with commas."""
    names = [name.strip() for option in options for name in option.split(",")]
    for name in names:
        if name not in (known := [*METRICS, ALL]):
            raise BadInput(f"--of: {unknown('metric', name, known)}")
    return names or [KERNEL_TIME.name]


def _threshold(text: str) -> float:
    """Parse a percentage such as "5%" into a fraction."""
    try:
        percent = parsers.number(re.sub(r"\s*%\s*$", "", text))
    except BadInput as error:
        raise BadInput(f"--threshold: {error}") from None
    if 0 < percent < 1 and "%" not in text:
        ways = f"{text}% or {float(100 * percent):g}%"
        raise BadInput(f"--threshold: {quote(text)} is ambiguous: write {ways}")
    if not 0 <= percent <= 10**6:
        raise BadInput(f"--threshold: {quote(text)} is out of range: write a percentage, as in 5%")
    return float(percent / 100)


def _file(name: str) -> Path:
    """Return the path of a bundle, given as a path or as the name of a shipped one."""
    path = Path(name)
    if not path.exists():
        return shipped.bundles().get(name, path)
    if path.is_dir() or path.suffix.lower() in (".csv", ".html"):
        beside = (path if path.is_dir() else path.parent) / "records.jsonl"
        example = beside if beside.exists() else "reports/NAME/records.jsonl"
        raise BadInput(f"{path} is not a bundle: give one such as {example}")
    return path


def _with_previous(name: str) -> list[Path]:
    """Return the bundles of a study's previous and current runs, given its file or its name."""
    try:
        folder = study.report_folder(study.name_in(loader.read(study.find(name))))
    except BadInput:
        if (
            not (folder := study.report_folder(name)).name
            or not (history.ROOT / folder.name).is_dir()
        ):
            raise
    current = folder / "records.jsonl"
    if not current.exists():
        raise BadInput(f"there is no {current}: run the study in this folder first")
    if not (earlier := history.previous_bundle(folder.name, bundle.read(current))):
        raise BadInput(f"{history.ROOT / folder.name} holds no earlier run: -F measures another")
    return [earlier, current]


def _on_device(records: list[Record], wanted: str, path: Path) -> list[Record]:
    """Return the cells of the one device that `wanted` names, by kind or by model."""
    cells = CELL.select(records)
    kinds = {cell["device"]: cell["device_kind"] for cell in cells if cell["status"] == "ok"}
    there = [Device("gpu", name) for name in kinds]
    found = [name for name, kind in kinds.items() if kind == wanted.casefold()]
    found = found or [device.name for device in named(wanted, there) if not device.absent]
    if len(found) != 1:
        how_many = "more than one device" if found else "no device"
        names = ", ".join(found or (device.name for device in there))
        raise BadInput(f"--devices: {quote(wanted)} names {how_many} in {path}, which has: {names}")
    return own_cells([cell for cell in cells if cell["device"] == found[0]])


def _hint(old: list[Record], new: list[Record], is_across: bool) -> str:
    """Return the end of the message that explains why two bundles have no cell in common."""
    if is_across or not (across := compare(old, new, across_devices=True).pairs):
        same = "workload, backend, precision, n, parameters, threads and variant"
        return f": a cell must have the same {same}"
    names = " ".join(repr(repeats[0]["device"]) for repeats in across[0])
    return f" on the same device: to compare two devices, add --devices {names}"

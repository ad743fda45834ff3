"""A study: its file, the files that it extends, and the bundles that it includes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from urllib.parse import quote as percent_encode

from kernelwatt import shipped
from kernelwatt.api.errors import BadInput, quote, unknown
from kernelwatt.catalog.discovery import catalog
from kernelwatt.catalog.entries import WorkloadEntry
from kernelwatt.catalog.plugin import Plugin
from kernelwatt.config import loader
from kernelwatt.config.claims import read_claim
from kernelwatt.config.experiment import Experiment, read_experiment
from kernelwatt.config.loader import Value
from kernelwatt.config.parameters import existing_file
from kernelwatt.config.parsers import MOST_CELLS, device, whole
from kernelwatt.names import slug
from kernelwatt.records.claim import Claim

KEYS = ("name", "extends", "devices", "include", "plugins", "repeats", "experiments", "claims")
MOST_REPEATS = 100


@dataclass(frozen=True)
class Study:
    name: str
    devices: list[str]
    include: list[Path]
    experiments: list[Experiment]
    repeats: int = 1
    claims: list[Claim] = field(default_factory=list)
    workloads: dict[str, WorkloadEntry] = field(default_factory=dict)
    """Ours, and its plugins'."""

    @property
    def folder(self) -> Path:
        return report_folder(self.name)


def report_folder(name: str) -> Path:
    """reports/NAME, with what a path or a Snakemake pattern would act on percent-encoded."""
    safe = re.sub(r"[/\\{}<>\x00-\x1f\x7f]", lambda found: percent_encode(found[0], safe=""), name)
    return Path("reports", re.sub(r"^\.", "%2E", safe))


def find(name: str, folder: Path = Path()) -> Path:
    """A path from `folder` or the working folder, a shipped study, or a plugin's folder."""
    if path := existing_file(name, folder):
        return path
    if path := shipped.studies().get(loader.canonical(name)):
        return path
    if path := existing_file(f"{name}/study.yaml", folder):
        return path
    raise BadInput(
        f"no file {quote(name)}, and {unknown('shipped study', name, shipped.studies())}"
    )


def documents(paths: Sequence[Path], overrides: str = "") -> list[Value]:
    """`overrides` is the JSON of Snakemake's --config."""
    read = [loader.read(path) for path in paths]
    return [*read, loader.parse(overrides, Path("--config"))] if overrides else read


def name_in(root: Value) -> str:
    """Without reading its experiments, which may no longer be valid."""
    return _name(_with_inherited(root, ()), root)


def load(documents: Sequence[Value]) -> Study:
    """The study that the documents make together. A later one's keys replace an earlier one's."""
    keys: dict[str, Value] = {}
    for root in documents:
        keys |= _with_inherited(root, ())
    name = _name(keys, documents[0])
    if "experiments" not in keys and "include" not in keys:
        raise documents[0].error("there is nothing to show: add 'experiments' or 'include'")

    folders = keys["plugins"].items() if "plugins" in keys else []
    plugins = (item.parse(partial(plugin_at, folder=item.file.parent)) for item in folders)
    workloads = catalog(tuple(dict.fromkeys(plugins)))
    repeats = keys["repeats"].parse(_repeats) if "repeats" in keys else 1
    experiments, cells = [], 0
    for item in keys["experiments"].items() if "experiments" in keys else []:
        experiments.append(read_experiment(item, workloads))
        cells += experiments[-1].cells_a_backend  # `expand` counts exactly, by the devices
        if cells > MOST_CELLS:
            raise too_many_cells(item.place)
    include = [
        path
        for item in (keys["include"].items() if "include" in keys else [])
        for path in _bundles(item, report_folder(name))
    ]
    devices = [item.parse(device) for item in keys["devices"].items()] if "devices" in keys else []
    claims = _distinct(_claims(keys.get("claims"), workloads, set()))
    include = list(dict.fromkeys(include))
    return Study(name, devices or ["auto"], include, experiments, repeats, claims, workloads)


def plugin_at(name: str, folder: Path = Path()) -> Plugin:
    """A path from `folder`, or else from the working folder."""
    with suppress(OSError, RuntimeError, ValueError):  # too long for a path, or no such user
        for path in (folder / Path(name).expanduser(), Path(name).expanduser()):
            if path.is_dir():
                return Plugin(path.resolve())
    if existing_file(name, folder):
        raise BadInput(f"{quote(name)} is a file: name the folder that holds it")
    raise BadInput(f"there is no folder {quote(name)}: `kernelwatt new NAME` writes a plugin")


def workloads_with(folders: list[str] | None) -> dict[str, WorkloadEntry]:
    """For the command line."""
    return catalog(tuple(dict.fromkeys(map(plugin_at, folders or []))))


def _name(keys: dict[str, Value], root: Value) -> str:
    if "name" not in keys:
        raise root.error("'name' is missing: add a line such as 'name: mine'")
    name = keys["name"].text()
    if len(report_folder(name).name.encode()) > 150:
        raise keys["name"].error("the name is too long for a folder: keep it under 150 bytes")
    return name


def _repeats(text: str) -> int:
    if not 1 <= (count := whole(text)) <= MOST_REPEATS:
        raise BadInput(f"{quote(text)} is out of range: write a number from 1 to {MOST_REPEATS}")
    return count


def too_many_cells(place: str) -> BadInput:
    fix = "list fewer sizes or parameter values, or split the study"
    return BadInput(f"{place}: this takes the study past {MOST_CELLS:,} cells: {fix}")


def _claims(
    value: Value | None, workloads: dict[str, WorkloadEntry], seen: set[Path]
) -> Iterator[tuple[Value, Claim]]:
    """An item that is one word names a study, whose claims are taken once."""
    for item in value.items() if value else []:
        if item.is_mapping:
            yield item, read_claim(item, workloads)
            continue
        path = item.parse(partial(find, folder=item.file.parent))
        if path.resolve() not in seen:
            seen.add(path.resolve())
            if not (theirs := _with_inherited(loader.read(path), ()).get("claims")):
                raise item.error(f"{path} states no claims")
            yield from _claims(theirs, workloads, seen)


def _distinct(claims: Iterable[tuple[Value, Claim]]) -> list[Claim]:
    """A name becomes a file's and a macro's."""
    found: dict[str, Claim] = {}
    for item, claim in claims:
        if found.setdefault(slug(claim["name"]), claim) != claim:
            raise item.error(f"another claim is named {quote(claim['name'])}: rename one")
    return list(found.values())


def _with_inherited(root: Value, heirs: tuple[Path, ...]) -> dict[str, Value]:
    keys = root.mapping(KEYS)
    if "extends" not in keys:
        return keys
    heirs = (*heirs, root.file.resolve())
    parent = keys["extends"].parse(lambda name: find(name, root.file.parent))
    if parent.resolve() in heirs:
        raise keys["extends"].error(f"{parent} ends up extending itself: remove one 'extends'")
    return _with_inherited(loader.read(parent), heirs) | keys


def _bundles(item: Value, own_folder: Path) -> list[Path]:
    name = item.text()
    if path := existing_file(name, item.file.parent):
        if path.resolve().parent == own_folder.resolve():
            raise item.error(
                "this study writes that bundle: copy it elsewhere and include the copy"
            )
        return [path]
    known = {"reference": list(shipped.bundles().values())}
    known |= {stem: [path] for stem, path in shipped.bundles().items()}
    if not known.get(name.casefold()):
        raise item.error(f"no file {quote(name)}, and {unknown('shipped bundle', name, known)}")
    return known[name.casefold()]

"""A cluster's devices: those that its file declares, with their limits from Slurm."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kernelwatt.api.errors import BadInput, quote, unknown
from kernelwatt.config import loader, site_parsers
from kernelwatt.config.loader import Value
from kernelwatt.execution.slurm.client import Node
from kernelwatt.runtimes.devices import Device, DeviceKind
from kernelwatt.runtimes.node_pool import NodePool

VARIABLE = "KERNELWATT_SITE"
HOW_TO_ADD_GPUS = "to add a cluster's GPUs, run `kernelwatt doctor --draft-site`"
CORES_A_CARD = 4

_SHARED: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("partition", "account", "qos"), site_parsers.name),
    "constraint": str,
    "options": site_parsers.options,
    "exclusive": site_parsers.switch,
    "modules": site_parsers.modules,
    "launcher": site_parsers.launcher,
    "max_time": site_parsers.minutes,
    "max_nodes": site_parsers.count,
}
_CPU = {**_SHARED, "model": str, "cores": site_parsers.count, "memory": site_parsers.megabytes}
_GPU = {
    **_CPU,
    "type": site_parsers.gpu_type,
    "cards": site_parsers.count,
    "cuda": site_parsers.cuda,
}
_FIELDS = {"max_time": "max_minutes", "memory": "memory_mb"}


def path() -> Path:
    return Path(os.environ.get(VARIABLE) or "config/site.yaml")


def load(nodes: list[Node], cluster: str = "") -> list[Device]:
    """The CPU, and then each GPU. Without `nodes`, nothing is checked against Slurm."""
    if (misnamed := path().with_suffix(".yml")).exists() and not path().exists():
        raise BadInput(f"{misnamed}: rename it to {path().name}")
    try:
        root = loader.read(path()) if os.environ.get(VARIABLE) or path().exists() else None
    except loader.Empty:
        root = None
    return devices_in(root, nodes, cluster)


def devices_in(root: Value | None, nodes: list[Node], cluster: str = "") -> list[Device]:
    shared = root.mapping([*_SHARED, "cpu", "gpus"]) if root else {}
    cpu, gpus = shared.pop("cpu", None), shared.pop("gpus", None)
    found = [_device("cpu", shared | (cpu.mapping(_CPU) if cpu else {}), nodes, cluster)]
    for item in gpus.items() if gpus else []:
        keys = shared | item.mapping(_GPU)
        if "model" not in keys:
            raise item.error("'model' is missing: give words of the card's name, such as A100")
        found.append(_device("gpu", keys, nodes, cluster))
        if found[-1].name.casefold() in (device.name.casefold() for device in found[:-1]):
            raise keys["model"].error("this model is listed twice: add words that tell them apart")
    return found


def _device(kind: DeviceKind, keys: dict[str, Value], nodes: list[Node], cluster: str) -> Device:
    stated = {_FIELDS.get(key, key): _read(key, value) for key, value in keys.items()}
    cuda = stated.pop("cuda", 13) if kind == "gpu" else 0
    limits = _limits(kind, keys, stated, nodes) if nodes else {"cards": int(kind == "gpu")}
    pool = NodePool(cluster, **(limits | stated))
    if kind == "gpu":
        return Device(kind, pool.model, cuda=cuda, pool=pool)
    # Where Slurm does not count memory, it gives a node 1 MB.
    memory_bytes = pool.memory_mb * 2**20 if pool.memory_mb > 1 else 0
    return Device(kind, pool.model or "cpu", memory_bytes, cores=pool.cores, pool=pool)


def _read(key: str, value: Value) -> Any:
    if key in ("modules", "options"):
        items = [] if value.node.value == [] else value.items()  # [] drops the shared ones
        return tuple(word for item in items for word in item.parse(_GPU[key]))
    if key == "partition":
        return ",".join(item.parse(site_parsers.name).rstrip("*") for item in value.items())
    return value.parse(_GPU[key])


def _limits(
    kind: DeviceKind, keys: dict[str, Value], stated: dict[str, Any], nodes: list[Node]
) -> dict[str, Any]:
    """What every node that may take the job can give."""

    def cards(node: Node) -> int:
        return node.gpus.get(stated["type"], 0) if "type" in stated else sum(node.gpus.values())

    nodes = _in_partitions(keys["partition"], stated, nodes) if "partition" in keys else nodes
    nodes = [node for node in nodes if stated.get("constraint") in node.features] or nodes
    if kind == "gpu":
        types = sorted({name for node in nodes for name in node.gpus if name})
        if not (nodes := list(filter(cards, nodes))):
            where = quote(stated["partition"]) if "partition" in stated else "this cluster"
            if "type" in keys and types:
                raise keys["type"].error(f"in {where}: {unknown('type', stated['type'], types)}")
            lacking = "GPU with a type" if "type" in keys else "GPU"
            raise keys.get("type", keys["model"]).error(f"{where} has no {lacking}")
    if "partition" not in stated:
        first = max(nodes, key=lambda node: node.is_default)
        if kind == "cpu" and not first.is_default:
            raise BadInput(f"this cluster has no default partition: name one in {path()}")
        nodes = [node for node in nodes if node.partition == first.partition]
    cores = min(node.cores for node in nodes)
    each = min(map(cards, nodes)) if kind == "gpu" else 0
    memory_mb = min(node.memory_mb for node in nodes)
    return {
        "partition": nodes[0].partition,
        "cards": each,
        "threads": max(node.threads for node in nodes),
        "cores": min(CORES_A_CARD, max(cores // each, 1)) if each else cores,
        "memory_mb": memory_mb - memory_mb // 10,  # some may be kept back for the system
        "max_minutes": min(filter(None, (node.max_minutes for node in nodes)), default=0),
        "max_nodes": sum(node.partition == nodes[0].partition for node in nodes),
    }


def _in_partitions(place: Value, stated: dict[str, Any], nodes: list[Node]) -> list[Node]:
    names, known = stated["partition"].split(","), dict.fromkeys(node.partition for node in nodes)
    for name in names:
        if name not in known:
            raise place.error(unknown("partition", name, known))
    return [node for node in nodes if node.partition in names]

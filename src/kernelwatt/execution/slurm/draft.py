"""A first config/site.yaml, from what sinfo lists."""

import json
import re

from kernelwatt.execution.slurm.client import Node
from kernelwatt.records import device_names

_HEAD = """\
# Drafted from sinfo. The page "Clusters" of kernelwatt's manual explains each key.
# account: my-project
# modules: [gcc, cuda]
exclusive: false  # true keeps other jobs off the node: steadier figures, at a higher cost
"""


def draft(nodes: list[Node]) -> str:
    with_gpus = {node.partition for node in nodes if node.gpus}
    plain = max(nodes, key=lambda node: (node.is_default, node.partition not in with_gpus))
    lines = ["cpu:", f"  partition: {_text(plain.partition)}"]
    places: dict[str, Node] = {}
    for node in sorted(nodes, key=lambda node: not node.is_default):
        for kind in node.gpus:
            places.setdefault(device_names.guess(kind) or f" {node.partition}", node)
    if places:
        lines += ["# Each model is guessed from its type. It must be words of the card's own name."]
        lines += ["gpus:"]
    for model, node in places.items():
        lines += _entry(model, node)
    return _HEAD + "\n".join(lines) + "\n"


def _entry(model: str, node: Node) -> list[str]:
    partition = f"partition: {_text(node.partition)}"
    if model.startswith(" "):
        return [
            "  # Slurm gives these no type: name the model.",
            "  # - model:",
            f"  #   {partition}",
        ]
    kind = next(kind for kind in node.gpus if device_names.guess(kind) == model)
    lines = [f"  - model: {_text(model)}", f"    type: {_text(kind)}", f"    {partition}"]
    return lines + ["    cuda: 12  # CUDA 13 dropped this card"] * device_names.needs_cuda_12(model)


def _text(text: str) -> str:
    is_plain = re.fullmatch(r"\w[\w. -]*", text) and text.casefold() != "null"
    return text if is_plain else json.dumps(text)

"""Draft a site file from the nodes that sinfo lists, for `kernelwatt doctor --draft-site`."""

import json
import re

from kernelwatt.execution.slurm.client import Node

_HEADER = """\
# Drafted from sinfo. The page "Clusters" of kernelwatt's manual explains each key.
# account: my-project
# modules: [gcc, cuda]
exclusive: false  # true keeps other jobs off the node: steadier measurements, at a higher cost
"""


def draft(nodes: list[Node]) -> str:
    """Return the text of a site file with a CPU partition and an entry for each model of GPU."""
    with_gpus = {node.partition for node in nodes if node.gpus}
    cpu_node = max(nodes, key=lambda node: (node.is_default, node.partition not in with_gpus))
    lines = ["cpu:", f"  partition: {_yaml_text(cpu_node.partition)}"]
    entries: dict[tuple[str, str], list[str]] = {}
    for node in sorted(nodes, key=lambda node: not node.is_default):
        for gpu_type in node.gpus:
            # There is one entry for each model, and one for each partition with GPUs of no type.
            model = guess_model(gpu_type)
            key = model, "" if model else node.partition
            entries.setdefault(key, _entry(model, gpu_type, node.partition))
    if entries:
        lines += ["# Each model is guessed from its type. It must be words of the GPU's own name."]
        lines += ["gpus:", *(line for entry in entries.values() for line in entry)]
    return _HEADER + "\n".join(lines) + "\n"


def guess_model(gpu_type: str) -> str:
    """Guess a GPU's model from the type that an administrator gave it: rtx3080 is "RTX 3080"."""
    model = re.sub(r"[_-]+", " ", gpu_type).strip().upper()
    model = re.sub(r"\b([RG]TX)(?=\w)", r"\1 ", model)
    return re.sub(r"(?:MIG )?\b(\d+G\.\d+GB)", lambda found: f"MIG {found[1].lower()}", model)


def needs_cuda_12(model: str) -> bool:
    """Return whether this is a Volta, Pascal or Maxwell GPU, which CUDA 13 does not support."""
    return bool(re.search(r"\b(G?[VP]100S?|[PM][46]0?|GTX (9\d|10)\d0|TITAN (V|XP?)\b)", model))


def _entry(model: str, gpu_type: str, partition: str) -> list[str]:
    where = f"partition: {_yaml_text(partition)}"
    if not model:
        return ["  # Slurm gives these no type: name the model.", "  # - model:", f"  #   {where}"]
    lines = [f"  - model: {_yaml_text(model)}", f"    type: {_yaml_text(gpu_type)}", f"    {where}"]
    if needs_cuda_12(model):
        lines.append("    cuda: 12  # CUDA 13 does not support this GPU")
    return lines


def _yaml_text(text: str) -> str:
    """Quote the text unless YAML reads it unchanged."""
    is_plain = re.fullmatch(r"\w[\w. -]*", text) and text.casefold() != "null"
    return text if is_plain else json.dumps(text)

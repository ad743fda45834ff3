"""The values of a site's file, as people write them."""

import re
import shlex
from fractions import Fraction

from kernelwatt.api.errors import BadInput, quote
from kernelwatt.config import parsers
from kernelwatt.execution.slurm import client

_MEGABYTES = {"m": 1, "g": 2**10, "t": 2**20}
_MINUTES = {"m": 1, "h": 60, "d": 1440}
_NUMBER = r"(\d{1,9}(?:\.\d{1,2})?) ?"


def name(text: str) -> str:
    if re.search(r"[\s\x00-\x1f]", text):
        raise BadInput(f"{quote(text)} is not one of Slurm's names: those hold no space")
    return text


def gpu_type(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+", text, re.ASCII):
        raise BadInput(f"{quote(text)} is not a type: of gpu:a100:4 in `sinfo -o %G`, write a100")
    return text


def switch(text: str) -> bool:
    if text.casefold() not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise BadInput(f"{quote(text)} is neither true nor false")
    return text.casefold() in ("true", "yes", "on", "1")


def count(text: str) -> int:
    if not 1 <= (value := parsers.whole(text)) <= 2**20:
        raise BadInput(f"{quote(text)} is not a count: write a whole number from 1")
    return value


def cuda(text: str) -> int:
    if not (major := re.fullmatch(r"(?:cuda ?)?(1[23])(\.\d+){0,2}", text.casefold())):
        raise BadInput(f"{quote(text)} is not a CUDA that kernelwatt runs on: write 12 or 13")
    return int(major[1])


def megabytes(text: str) -> int:
    """As Slurm counts them, in powers of two."""
    parts = re.fullmatch(_NUMBER + r"(?:([mgt])(?:i?b)?)?", text.casefold(), re.ASCII)
    value = int(Fraction(parts[1]) * _MEGABYTES[parts[2] or "m"]) if parts else 0
    if value < 1000:
        raise BadInput(f"{quote(text)} is not a node's memory: write it like 250G or 256000M")
    return value


def minutes(text: str) -> int:
    if re.fullmatch(r"\d+:\d+", text):  # minutes and seconds to Slurm, and to few people
        raise BadInput(f"{quote(text)} is ambiguous: write hours, minutes and seconds, as 12:00:00")
    unit = r"(m|min|minutes?|h|hours?|d|days?)"
    if parts := re.fullmatch(_NUMBER + unit, text.casefold(), re.ASCII):
        value = int(Fraction(parts[1]) * _MINUTES[parts[2][0]])
    else:
        value = client.minutes(text) or 0
    if value < 1:
        raise BadInput(f"{quote(text)} is not a time limit: write it like 12:00:00, 2-0 or 90m")
    return value


def words(text: str) -> list[str]:
    """Split as a shell would, though no shell runs them."""
    try:
        found = shlex.split(text)
    except ValueError:
        raise BadInput(f"{quote(text)} leaves a quote open") from None
    if not all(found) or not found or "\0" in text:
        raise BadInput(f"{quote(text)} holds an empty word, or a control character")
    return found


def modules(text: str) -> list[str]:
    found = words(re.sub(r"^(module (load|add)|ml) ", "", text).replace(",", " "))
    if any(word.startswith("-") for word in found):
        raise BadInput(f"{quote(text)} holds an option: write only the modules' names")
    return found


def launcher(text: str) -> str:
    return shlex.join(words(text))


def options(text: str) -> list[str]:
    from snakemake_executor_plugin_slurm.validation import get_forbidden_slurm_options

    found = words(text)
    if not found[0].startswith("-"):
        raise BadInput(f"{quote(text)} is not an option: write it like --reservation=NAME")
    for pattern, what in get_forbidden_slurm_options().items():
        if re.search(pattern, shlex.join(found)):
            raise BadInput(f"{quote(text)} sets the {what}, which is not for 'options' to set")
    return found

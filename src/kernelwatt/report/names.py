"""Name the report's files and anchors. A name depends only on its subject, so it is stable."""

import hashlib
import re

from kernelwatt.analysis.groups import DEFAULT_PROTOCOL, Setting
from kernelwatt.names import slug

_WORD = re.compile(r"= ([a-z_]+)(?:,|$)")
_PROTOCOLS = {"sustained": "energy", "polling": "energy by polling"} | {
    tool: f"under {tool}" for tool in ("nsys", "nvprof", "ncu")
}


def of_setting(setting: Setting) -> str:
    """Return a name such as sort-u32-uniform-4f0c21. The hash covers what the words leave out."""
    lossy = [name for name in setting[:2] if slug(name) != name.replace("_", "-")]
    rest = "\n".join([setting.params, *lossy])
    digest = hashlib.sha256(rest.encode(errors="replace")).hexdigest()[:6] if rest else ""
    words = slug(" ".join(_WORD.findall(setting.params)))[:30].rstrip("-")
    protocol = "" if setting.protocol == DEFAULT_PROTOCOL else setting.protocol
    return joined(setting.workload, setting.precision, words, protocol, digest, setting.origin)


def joined(*parts: object) -> str:
    """Join the parts into one name that is safe in a path or a link."""
    return "-".join(filter(None, (slug(str(part)) for part in parts)))[:160].rstrip("-") or "x"


def of_rate(unit: str) -> str:
    """Return the heading of a rate, such as "Particles a second" for the unit "particle"."""
    return f"{unit.capitalize()}s a second"


def of_protocol(protocol: str) -> str:
    """Return words for a protocol, such as "batch protocol". The default one needs none."""
    return "" if protocol == DEFAULT_PROTOCOL else _PROTOCOLS.get(protocol, f"{protocol} protocol")

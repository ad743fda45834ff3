"""Names of files and anchors. Each follows from its own subject alone, so it is stable."""

import hashlib
import re

from kernelwatt.analysis.groups import Setting
from kernelwatt.names import slug

_WORD = re.compile(r"= ([a-z_]+)(?:,|$)")


def of_setting(setting: Setting) -> str:
    """Such as sort-u32-uniform-4f0c21. The digits stand for all that the words lose."""
    lossy = [name for name in setting[:2] if slug(name) != name.replace("_", "-")]
    rest = "\n".join([setting.params, *lossy])
    digest = hashlib.sha256(rest.encode(errors="replace")).hexdigest()[:6] * bool(rest)
    words = slug(" ".join(_WORD.findall(setting.params)))[:30].rstrip("-")
    protocol = "" if setting.protocol == "adaptive" else setting.protocol
    return joined(setting.workload, setting.precision, words, protocol, digest, setting.origin)


def joined(*parts: object) -> str:
    return "-".join(filter(None, (slug(str(part)) for part in parts)))[:160].rstrip("-") or "x"

"""Names of files and anchors. Each follows from its own subject alone, so it is stable."""

import hashlib
import re

from kernelwatt.analysis.groups import Setting
from kernelwatt.slugs import slug

_WORD = re.compile(r"= ([a-z_]+)(?:,|$)")


def of_setting(setting: Setting) -> str:
    """Such as sort-u32-uniform-4f0c21. The digits stand for all its parameters."""
    digest = hashlib.sha256(setting.params.encode(errors="replace")).hexdigest()[:6]
    words = slug(" ".join(_WORD.findall(setting.params)))[:30].rstrip("-")
    protocol = "" if setting.protocol == "adaptive" else setting.protocol
    parts = setting.workload, setting.precision, words, protocol, digest * bool(setting.params)
    return joined(*parts, setting.origin)


def joined(*parts: object) -> str:
    return "-".join(filter(None, (slug(str(part)) for part in parts)))[:160].rstrip("-") or "x"

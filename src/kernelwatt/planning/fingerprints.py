"""The short hash by which records and builds are named."""

import hashlib
import json


def fingerprint(*parts: object) -> str:
    """Return a short hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]

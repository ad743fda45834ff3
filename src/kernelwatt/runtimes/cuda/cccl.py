"""Inspect the CUB and Thrust headers that a given nvcc would include."""

import re
from collections.abc import Collection
from functools import cache
from pathlib import Path

_VERSION_HEADERS = {"cub": "cub/version.cuh", "thrust": "thrust/version.h"}
_FOLDERS = ("include/cccl", "include", "targets/*/include/cccl", "targets/*/include")
_CUB_CALL = re.compile(r"\bcub::((?:Device|Dispatch)(?:Scan|RadixSort))\b")


def versions(nvcc: str, headers: Collection[str]) -> dict[str, str]:
    """Return the versions of CUB and Thrust, for each that has a header among `headers`.

    nvcc's version does not determine them, because they can be upgraded separately.
    """
    found = {}
    for library, header in _VERSION_HEADERS.items():
        stated = re.search(rf"#define {library.upper()}_VERSION (\d+)", _read(nvcc, header))
        if stated and any(name.startswith(f"{library}/") for name in headers):
            number = int(stated[1])
            found[library] = f"{number // 100_000}.{number // 100 % 1000}.{number % 100}"
    return found


def cub_algorithms(nvcc: str, headers: Collection[str]) -> str:
    """Return the CUB algorithms that these Thrust headers call on CUDA, or "" if there are none.

    The result is a comma-separated list of names such as "cub::DeviceRadixSort".
    """
    cuda_headers = [
        h.replace("thrust/", "thrust/system/cuda/detail/") for h in headers if "thrust/" in h
    ]
    code = re.sub(
        r"//.*|/\*[\s\S]*?\*/", "", "\n".join(_read(nvcc, header) for header in cuda_headers)
    )
    return ", ".join(f"cub::{name}" for name in sorted(set(_CUB_CALL.findall(code))))


@cache
def _read(nvcc: str, header: str) -> str:
    """Return the text of a header in nvcc's include folders, or "" if it is not there."""
    roots = Path(nvcc).resolve().parents[1], Path(nvcc).parents[1]
    paths = (path for r in roots for folder in _FOLDERS for path in r.glob(f"{folder}/{header}"))
    return next((path.read_text(errors="replace") for path in paths), "")

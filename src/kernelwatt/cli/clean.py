"""`kernelwatt clean`: list or delete the files in results/ that no study needs."""

import json
from pathlib import Path

from kernelwatt.analysis import units
from kernelwatt.api.errors import BadInput
from kernelwatt.execution import cleanup, runs


def clean(delete: bool, as_json: bool) -> None:
    """List what no study needs in results/, and remove it if `delete` is set."""
    if delete and Path("results").is_dir():
        runs.lock()
    found = cleanup.find()
    paths = [path for own in found.values() for path in own]
    size = sum(file.lstat().st_size for path in paths for file in (path, *path.rglob("*")))
    try:
        rescue = cleanup.remove(found) if delete else None
    except OSError as error:
        raise BadInput(f"{error.filename}: cannot be changed: {error.strerror}") from None
    if as_json:
        listed = {kind: list(map(str, own)) for kind, own in found.items()}
        saved = str(rescue) if rescue else None
        print(json.dumps(listed | {"bytes": size, "deleted": delete, "saved_to": saved}))
        return
    if not paths:
        print("Nothing in results/ is left over.")
        return
    counts = ", ".join(f"{kind}: {len(own)}" for kind, own in found.items())
    summary = f"{units.prefixed(size, 'B', 3)} that no study needs ({counts})"
    print(*paths, sep="\n")
    print(f"Removed {summary}." if delete else f"That is {summary}. --delete removes it.")
    if rescue:
        print(f"Records that no bundle held are now in {rescue}.")

"""Choose which of a program's sources the report shows."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from kernelwatt.catalog import folders
from kernelwatt.catalog.programs.entries import ProgramBackend
from kernelwatt.planning import provenance
from kernelwatt.planning.planner import MAX_LISTED_BYTES
from kernelwatt.records.schema import PLUGIN_PREFIX
from kernelwatt.text import decode

MAX_FILES = 40
_OTHER_LANGUAGES = (
    *(".awk", ".chpl", ".cs", ".cuf", ".d", ".f03", ".f08", ".f95", ".for", ".go", ".hip", ".hs"),
    *(".java", ".jl", ".js", ".kt", ".lua", ".m", ".ml", ".nim", ".pl", ".r", ".rb", ".swift"),
    *(".ts", ".zig"),
)


@cache
def texts(backend: ProgramBackend) -> dict[str, str]:
    """Return the text of a backend's code and build files, by name, without its data.

    Backends often share a folder, so a file that is named after another backend is left out if this
    one has a file of its own.
    """
    if not (sources := backend.definition["sources"]):
        return {}
    names = [n for n in sources["digests"] if n in sources["executables"] or _is_code(Path(n))]
    if own := [name for name in names if Path(name).stem == backend.name]:
        names = own + [n for n in names if Path(n).stem not in backend.workload.backends]
    found = {}
    for name in names[:MAX_FILES]:
        path = Path(sources["folder"], name)
        with suppress(OSError, UnicodeError):  # a file that is not text is not shown
            if path.stat().st_size <= MAX_LISTED_BYTES and not folders.is_compiled(path):
                shown = provenance.file_name(f"{PLUGIN_PREFIX}{sources['label']}{name}")
                found[shown] = decode(path.read_bytes())
    return found


def _is_code(path: Path) -> bool:
    return folders.is_code(path) or path.suffix.lower() in _OTHER_LANGUAGES

"""Find the compilers, build tools and installed programs that a backend names, with their versions.

Nothing is built to find them. They are read from the commands, and from the makefiles and scripts
among the sources, so the result may hold a tool that this backend's own target does not use.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path

from kernelwatt.catalog import contents, folders
from kernelwatt.catalog.programs import files
from kernelwatt.catalog.programs.definition import SourceFiles

BUILD_VARIABLES = re.compile(
    r"CC|CXX|CPP|FC|F77|F90|LD|AR|NVCC|MPI(CC|CXX|FC)|(MPICH|OMPI)_(CC|CXX|FC)|CUDA(HOST)?CXX"
    r"|(C|CXX|CPP|F|FC|F90|LD|CUDA|NVCC|RUST|GO|CGO_C|CGO_LD)FLAGS|LD_?LIBS|LIBS|CUDAARCHS"
    r"|NVCC_(CCBIN|PREPEND_FLAGS|APPEND_FLAGS)|CUDA_(HOME|PATH)|RUSTUP_TOOLCHAIN"
    r"|CPATH|(C_INCLUDE|CPLUS_INCLUDE|LIBRARY|PKG_CONFIG|CMAKE_PREFIX)_PATH|CMAKE_BUILD_TYPE"
)
"""The environment variables that change what a build makes."""
MPI_COMPILERS = re.compile(r"mpi(cc|CC|cxx|c\+\+|fort|f77|f90|icc|icx|icpc|icpx|ifort|ifx)(\.\w+)?")

_FORTRAN = r"gfortran|f77|f95|flang|flang-new|ifort|ifx|nvfortran|pgf90|lfortran|ftn"
_BUILD_TOOLS = r"g?make|cmake|ninja|meson|scons|bazel|cargo|mvn|gradle|fpm|dune|cabal|dotnet"
_KNOWN = re.compile(
    rf"(\w+-\w+-\w+-)?({_FORTRAN}|{_BUILD_TOOLS}|{MPI_COMPILERS.pattern}"
    r"|g?cc|[cg]\+\+|clang(\+\+)?|ic[cx]|icp[cx]|nvcc|nvc(\+\+)?|hipcc|acpp|ispc|nasm|tcc"
    r"|rustc|go|zig|javac|kotlinc|swiftc|ghc|ocamlopt|nim|ldc2|dmd|gdc|chpl|cython|futhark"
    r"|python|pypy|julia|java|node|Rscript|ruby|perl|lua|luajit|octave)(-?\d+(\.\d+)*)?"
)
"""The tools that are safe to ask for their version. Any other program might start its work."""
_VERSION_OPTION = {"go": "version", "zig": "version", "java": "-version", "lua": "-v"}
_COMPILER_VARIABLE = re.compile(
    r"\b(?:CC|CXX|FC|F77|F90|NVCC|MPI(?:CC|CXX|FC)|CMAKE_\w+_COMPILER)[ \t]*[:?]?=[ \t]*([\w./+-]+)"
)
_FORTRAN_SUFFIXES = (".f", ".for", ".f77", ".f90", ".f95", ".f03", ".f08", ".fypp", ".cuf")
_DEFAULT_COMPILERS = {
    (".c",): ("cc",),
    (".cc", ".cpp", ".cxx"): ("c++", "g++"),
    _FORTRAN_SUFFIXES: ("gfortran",),
    (".cu",): ("nvcc",),
    (".rs",): ("rustc",),
    (".java",): ("javac",),
}
"""What a build tool uses for files with these suffixes, unless it is told otherwise."""
_WRAPPERS = ("sh", "bash", "dash", "zsh", "env", "nice", "numactl", "stdbuf", "taskset", "time")
_WORD = re.compile(r"[\w./+-]+")
_COMMENT = re.compile(r"(^|\s)#(?!!).*")
_STARTS_COMMAND = re.compile(r"(?:^|[|;&(`]|\b(?:exec|then|do)\s)\s*([\w./+-]+)(?![^\s|;&)])", re.M)


def is_known(name: str) -> bool:
    """Return whether this is the bare name of a well-known compiler, build tool or interpreter."""
    return bool(_KNOWN.fullmatch(name))


def of_build(
    commands: Sequence[Sequence[str]], sources: SourceFiles | None, variables: Mapping[str, str]
) -> list[str]:
    """Return the names or paths of the tools that a build may use. They need not be installed."""
    if not commands:
        return []
    words = [word for command in commands for word in command]
    settings = [f"{k}={v}" for k, v in variables.items() if BUILD_VARIABLES.fullmatch(k)]
    names = [command[0] for command in commands] + _tools_in("\n".join([*words, *settings]))
    names += [word for word in words if word.startswith("/") and folders.is_code(Path(word))]
    if sources:
        own = list(sources["digests"])
        scripts = [name for name in _named(words, sources) if not _is_compiler_input(name)]
        if scripts or any(re.fullmatch(_BUILD_TOOLS, Path(name).name) for name in names):
            scripts += [name for name in own if folders.is_build_file(Path(name))]
            suffixes = {Path(name).suffix.lower() for name in own}
            found = _tools_in("\n".join(_text(sources["folder"], name) for name in scripts))
            names += [name for name in found if _has_input(Path(name).name, suffixes)]
            for kinds, compilers in _DEFAULT_COMPILERS.items():
                names += compilers if suffixes.intersection(kinds) else ()
    names += ["g++"] * any(Path(name).name == "nvcc" for name in names)
    return _outside_copy(names)


def of_command(words: list[str], sources: SourceFiles | None) -> list[str]:
    """Return the names or paths of the installed programs and scripts that a command may run."""
    names = [words[0], *(word for word in words if word.startswith("/"))]
    is_wrapper = Path(words[0]).name in _WRAPPERS
    shell = list(words[1:]) * is_wrapper
    named = (
        {name: _text(sources["folder"], name) for name in _named(words, sources)} if sources else {}
    )
    for name, text in named.items():
        interpreter = text.partition("\n")[0] * text.startswith("#!")
        names += _tools_in(interpreter)
        shell += [text] * bool(name.endswith(".sh") or re.search(r"sh\b", interpreter))
    names += _STARTS_COMMAND.findall(_COMMENT.sub("", "\n".join(shell)))
    return _outside_copy(names)


@cache
def locate(name: str, search_path: str) -> str:
    """Return the absolute path of an installed tool or script, or "" if there is none."""
    if name.startswith("/") and _is_program(name):
        return name
    # A makefile's $(CUDA_HOME)/bin/nvcc was read as /bin/nvcc.
    bare = name.removeprefix("/bin/") if is_known(Path(name).name) else name
    return str(Path(found).absolute()) if (found := shutil.which(bare, path=search_path)) else ""


def versions(paths: Iterable[str]) -> dict[str, str]:
    """Return each tool's version by its name. One that states none is known by its file's hash."""
    found: dict[str, list[str]] = {}
    for path in dict.fromkeys(paths):
        found.setdefault(Path(path).name, []).append(_version(path))
    return {name: ", ".join(dict.fromkeys(own)) for name, own in sorted(found.items())}


@cache
def digest(path: str) -> str:
    """Return the SHA-256 that an installed file had when the planner first read it."""
    return contents.digest(Path(path))


@cache
def _version(path: str) -> str:
    name, file_hash = Path(path).name, f"sha256 {digest(path)[:12]}"
    if not is_known(name):
        return file_hash
    try:
        printed = subprocess.run(
            [path, _VERSION_OPTION.get(name, "--version")],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {"LC_ALL": "C"},
            errors="replace",
            timeout=30,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return file_hash
    if not (line := re.search(r"^.*\d\.\d.*", printed, re.MULTILINE)):
        return file_hash
    # A wrapper such as mpicc prints the version of the compiler behind it, and not its own.
    is_wrapper = MPI_COMPILERS.fullmatch(name) or files.text_of(Path(path)).startswith("#!")
    return line[0].strip()[:100] + f" ({file_hash})" * bool(is_wrapper)


@lru_cache(maxsize=64)
def _tools_in(text: str) -> list[str]:
    code = _COMMENT.sub("", text)
    known = [word for word in _WORD.findall(code) if is_known(word.rpartition("/")[2])]
    return known + _COMPILER_VARIABLE.findall(code)


def _named(words: list[str], sources: SourceFiles) -> list[str]:
    """Return the sources that the words name."""
    names = map(os.path.normpath, _WORD.findall(" ".join(words)) + words)
    return [name for name in dict.fromkeys(names) if name in sources["digests"]]


def _is_compiler_input(name: str) -> bool:
    return any(Path(name).suffix.lower() in suffixes for suffixes in _DEFAULT_COMPILERS)


def _has_input(tool: str, suffixes: set[str]) -> bool:
    """Return False for a Fortran or CUDA compiler that a makefile names for other sources."""
    if re.search(_FORTRAN, tool):
        return not suffixes.isdisjoint(_FORTRAN_SUFFIXES)
    return tool != "nvcc" or not suffixes.isdisjoint((".cu", ".cpp"))


def _is_program(path: str) -> bool:
    """Return whether a path names code. Any other file may be one that the command writes."""
    is_file = os.path.isfile(path)  # noqa: PTH113
    return is_file and (os.access(path, os.X_OK) or folders.is_code(Path(path)))


def _outside_copy(names: list[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name.startswith("/") or "/" not in name]


@lru_cache(maxsize=64)
def _text(folder: str, name: str) -> str:
    return files.text_of(Path(folder, name))

"""Hash the code that can change a measurement: a workload's, a backend's and their kernels'.

Comments, docstrings and layout do not count, and neither does the place of a file in this package.
The rest of kernelwatt's Python, the harness, counts by `measure.harness.VERSION` instead.
"""

import ast
import hashlib
import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from kernelwatt.catalog import contents, parse_cache, sources
from kernelwatt.catalog.python_entries import PythonBackend
from kernelwatt.records.schema import PLUGIN_PREFIX

C_SUFFIXES = (".c", ".cl", ".cpp", ".cu", ".cuh", ".h", ".hpp")

# Matches Python whose docstrings or comments may have an effect: it may keep a kernel in a
# docstring, or compiler directives in comments.
_USES_COMMENTS = re.compile(rb"__doc__|getdoc|getsource|#\s*\$?\s*(omp|acc|pythran|cython)\b")
_C_TOKEN = re.compile(
    rb"""(?P<space> //[^\n]* | /\*.*?\*/ | [ \t\r\f\v]+ )
    | (?:u8|[uUL])?R"(?P<delimiter>[^\s()\\]{0,16})\(.*?\)(?P=delimiter)"  # a raw string
    | \w*"(?:\\.|[^"\\\n])*"\w* | \.?\d(?:[eEpP][-+]|'\w|[\w.])* | \w*'(?:\\.|[^'\\\n])*' | \w+
    | (?:(?!/[/*])[-+*/%&|^<>=!~:.\#])+  # adjacent operators, as `a - -b` is not `a--b`
    | .""",
    re.VERBOSE | re.DOTALL,
)
_OUR_INCLUDE = re.compile(rb'(#\s*include\s*")(?:\.\./)+(?:[\w-]+/)*?([\w-]+/[\w.-]+")')


def source_hash(backend: PythonBackend) -> str:
    """Return one hash of all the code that the backend's measurements depend on."""
    by_name = {_logical_name(name): digest for name, digest in code_digests(backend).items()}
    return _sha256(json.dumps(by_name, sort_keys=True).encode())


@cache
def code_digests(backend: PythonBackend) -> dict[str, str]:
    """Return a digest of the code in each file that counts, by its name in `backend.sources`."""
    verbatim = _verbatim_files(backend) if backend.plugins else set()
    digests = {}
    for name, exact in backend.sources.digests.items():
        path, is_plugin = sources.locate(name, backend.plugins), name.startswith(PLUGIN_PREFIX)
        if is_plugin or name.startswith("workloads/") or path.suffix != ".py":
            is_code = path.suffix in (".py", *C_SUFFIXES) and name not in verbatim
            digests[name] = _code_digest(path, is_plugin, exact) if is_code else exact
    return {name: digest for name, digest in digests.items() if digest}


def python_code(source: bytes, keep_imports: bool = False) -> bytes:
    """Return Python source in a form without comments, docstrings and layout.

    The form is the same on every Python version, which that of `ast.dump` is not. It is empty if
    the file has no code. Source that does not parse is returned unchanged. Imports from the harness
    are dropped unless `keep_imports` is set, so that moving a harness module changes no hash.
    """
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return source
    # ast.walk reads a node's children before it yields the node, so prune in a pass of its own.
    for node in ast.walk(tree):
        for field, value in ast.iter_fields(node):
            if isinstance(value, list):
                kept = (item for item in value if not _has_no_effect(item, node, keep_imports))
                setattr(node, field, list(kept))
        if isinstance(node, ast.ImportFrom) and node.module:
            node.module = re.sub(r"^kernelwatt\.(\w+\.)*?workloads\.", "kernelwatt.", node.module)
    return "\n".join(map(_describe, ast.walk(tree))).encode() if tree.body else b""


def c_code(source: bytes) -> bytes:
    """Return C, C++ or CUDA source as a list of tokens, without comments and layout."""
    spliced = re.sub(rb"\\\r?\n", b"", source.removeprefix(b"\xef\xbb\xbf"))
    return b"\0".join(_c_tokens(spliced + b"\n"))


def _verbatim_files(backend: PythonBackend) -> set[str]:
    """Return the names of a plugin's files in which what looks like a comment may have an effect.

    Python can treat a C file that it reads as a template, in which `//` may be a division. So
    comments are ignored only in the C files that kernelwatt alone compiles.
    """
    reached = sources.follow([backend.file(backend.path), *backend.checked_by]).digests
    names = {name for name in reached if name.startswith(PLUGIN_PREFIX)}
    python = {name for name in names if name.endswith(".py")}
    texts = (contents.read(sources.locate(name, backend.plugins)) for name in python)
    return names if any(map(_USES_COMMENTS.search, texts)) else names - python


def _logical_name(name: str) -> str:
    """Return a file's name as it is hashed, so that moving its folder does not change the hash.

    For example, "workloads/slab/cuda.cu" becomes "slab/cuda.cu". The name of a plugin's file is
    unchanged, because it does not include the plugin's location.
    """
    return name if name.startswith(PLUGIN_PREFIX) else "/".join(name.split("/")[-2:])


@cache
def _code_digest(path: Path, is_plugin: bool, exact_digest: str) -> str:
    """Return a hash of a file's code without its comments, or "" if the file has no code.

    `exact_digest`, the hash of the file's bytes, is only a cache key: an edit misses the cache.
    """
    source = contents.read(path)

    def digest() -> str:
        if path.suffix == ".py":
            code = python_code(source)
        else:
            code = c_code(source if is_plugin else _OUR_INCLUDE.sub(rb"\1\2", source))
        return _sha256(code) if code else ""

    return parse_cache.parsed(f"the code of {path.suffix}, {is_plugin}", source, digest)


def _has_no_effect(item: object, parent: ast.AST, keep_imports: bool) -> bool:
    match item:
        case ast.Expr(ast.Constant(str())) | ast.Pass():
            return True
        case ast.Constant(""):  # some versions of Python put empty parts into an f-string
            return isinstance(parent, ast.JoinedStr)
        case ast.ImportFrom(str(module), names, 0) if not keep_imports:
            parts = module.split(".")
            is_harness = parts[0] == "kernelwatt" and "workloads" not in parts
            return is_harness and not any(alias.asname for alias in names)
    return False


def _describe(node: ast.AST) -> str:
    """Describe one node. Empty fields are left out, because new Python versions add such fields."""

    def shown(value: object) -> str:
        if isinstance(value, list):
            return f"[{','.join(map(shown, value))}]"
        return type(value).__name__ if isinstance(value, ast.AST) else ascii(value)

    fields = sorted(ast.iter_fields(node), key=lambda pair: pair[0])
    stated = [f"{k}={shown(v)}" for k, v in fields if v is not None and v != [] and k != "kind"]
    return " ".join([type(node).__name__, *stated])


def _c_tokens(source: bytes) -> Iterator[bytes]:
    """Yield the tokens of C source, including the spaces and line end of a preprocessor line."""
    at_line_start, in_directive, after_gap = True, False, False
    for match in _C_TOKEN.finditer(source):
        if match["space"]:
            after_gap = True
        elif match[0] == b"\n":
            if in_directive:
                yield b"\n"
            at_line_start, in_directive = True, False
        else:
            if in_directive and after_gap:  # `#define F (x)` is not `#define F(x)`
                yield b" "
            in_directive |= at_line_start and match[0].startswith(b"#")
            at_line_start = after_gap = False
            yield match[0]


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()

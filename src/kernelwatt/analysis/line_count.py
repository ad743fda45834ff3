"""Count the lines of code in a source file."""

import ast
import re
from contextlib import suppress

_C_COMMENT = re.compile(r'"(?:\\.|[^"\\\n])*"|(//[^\n]*|/\*.*?\*/)', re.DOTALL)
_FORTRAN = re.compile(r"\.f(or|77|9[05]|0[38])?$|\.cuf$", re.IGNORECASE)
_HASH_COMMENTS = re.compile(
    r"(^|/)[^./]+$|CMakeLists\.txt$|\.(awk|build|cmake|jl|mk|nim|pl|[rR]|rb|sh)$"
)
"""Matches the names of makefiles and scripts."""


def lines_of_code(name: str, text: str) -> int:
    """Count the lines of a source file, without blanks, comments and docstrings."""
    text = re.sub(r"\r\n?", "\n", text)
    if _FORTRAN.search(name):  # `!$omp` is a directive
        return len(re.findall(r"^[ \t]*(?:!\$|[^!\s])", text, re.MULTILINE))
    if _HASH_COMMENTS.search(name):
        return len(re.findall(r"^[ \t]*[^#\s]", text, re.MULTILINE))
    if not name.endswith(".py"):
        code = _C_COMMENT.sub(lambda m: "\n" * m[1].count("\n") if m[1] else m[0], text)
        return sum(bool(line.strip()) for line in code.split("\n"))
    prose: set[int] = set()
    with suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(text)):
            match node:
                case ast.Expr(ast.Constant(str())):
                    prose.update(range(node.lineno, (node.end_lineno or node.lineno) + 1))
    lines = (line.strip() for k, line in enumerate(text.split("\n"), 1) if k not in prose)
    return sum(bool(line) and not line.startswith("#") for line in lines)

"""Read a YAML file into values that know their place in it.

Every scalar stays text, so YAML's own guesses (010 is eight, 1e9 is a word) never apply.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml

from kernelwatt.api.errors import BadInput, quote, unknown
from kernelwatt.text import decode

T = TypeVar("T")
LARGEST_BYTES = 1_000_000
DEEPEST = 32

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Empty(BadInput):
    """A file with nothing but comments."""


def canonical(word: str) -> str:
    """A key or a name, whatever its letter case and hyphens."""
    return word.strip().casefold().replace("-", "_")


@dataclass(frozen=True)
class Value:
    node: yaml.Node
    file: Path
    trail: str = ""

    @property
    def place(self) -> str:
        mark = self.node.start_mark
        place = f"{self.file}:{mark.line + 1}:{mark.column + 1}"
        return f"{place}: {self.trail}" if self.trail else place

    def error(self, message: object) -> BadInput:
        return BadInput(f"{self.place}: {message}")

    @property
    def is_empty(self) -> bool:
        node = self.node
        plain = isinstance(node, yaml.ScalarNode) and not node.style
        return plain and node.value.casefold() in ("", "~", "null")

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.error("expected one value here, not a list or a mapping")
        if self.is_empty or not self.node.value.strip():
            raise self.error("a value is missing")
        return str(self.node.value).strip()

    def parse(self, parser: Callable[[str], T]) -> T:
        text = self.text()
        try:
            return parser(text)
        except BadInput as error:
            raise self.error(error) from None

    def items(self) -> list["Value"]:
        """A list's items. Anything else counts as a list of one."""
        if not isinstance(self.node, yaml.SequenceNode):
            return [self]
        if not self.node.value:
            raise self.error("the list is empty: add an item, or leave the key out")
        nodes = self.node.value
        return [Value(node, self.file, f"{self.trail}[{i}]") for i, node in enumerate(nodes)]

    def pairs(self) -> list[tuple["Value", "Value"]]:
        """Of a mapping whose keys are the user's own words."""
        if not self.is_mapping or not self.node.value:
            raise self.error("expected 'key: value' pairs")
        merged: dict[str, tuple[Value, Value]] = {}
        own: dict[str, tuple[Value, Value]] = {}
        for nodes in self.node.value:
            key, value = (Value(node, self.file, self.trail) for node in nodes)
            if key.text() == "<<":
                for other in value.items():
                    merged = {pair[0].text(): pair for pair in other.pairs()} | merged
            elif key.text() in own:
                raise key.error(f"duplicate key {quote(key.text())}: tell the two apart")
            else:
                own[key.text()] = key, value
        return list((merged | own).values())

    def mapping(self, known: Collection[str], what: str = "key") -> dict[str, "Value"]:
        """A mapping's values by canonical key, less those left empty."""
        if not self.is_mapping:
            raise self.error(f"expected 'key: value' pairs, with keys from {', '.join(known)}")
        merged: dict[str, Value] = {}
        own: dict[str, Value] = {}
        for key_node, node in self.node.value:
            key = Value(key_node, self.file, self.trail)
            name = canonical(key.text())
            if name == "<<":
                for other in Value(node, self.file, self.trail).items():
                    merged = other.mapping(known, what) | merged
            elif name not in known:
                raise key.error(unknown(what, key.text(), known))
            elif name in own:
                line = own[name].node.start_mark.line + 1
                raise key.error(f"duplicate {what} {quote(name)}: join it with that of line {line}")
            else:
                own[name] = Value(node, self.file, f"{self.trail}.{name}".lstrip("."))
        return {name: value for name, value in (merged | own).items() if not value.is_empty}


def read(path: Path) -> Value:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    if len(content) > LARGEST_BYTES:
        raise BadInput(f"{path}: over 1 MB, which is too large for a study; use ranges of sizes")
    return parse(decode(content), path)


def parse(text: str, file: Path) -> Value:
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page
    try:
        _check_size(text, file)
        roots = [Value(node, file) for node in yaml.compose_all(text, _Loader)]
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, file) from None
    except yaml.YAMLError:
        raise BadInput(f"{file}: holds control characters; is it a text file?") from None
    roots = [root for root in roots if not root.is_empty]
    if not roots:
        raise Empty(f"{file}: is empty; a study needs 'name' and 'experiments'")
    if len(roots) > 1:
        raise roots[1].error("a second YAML document starts here: keep one in a file")
    return roots[0]


def _check_size(text: str, file: Path) -> None:
    """Add up what the document would expand to, from its events, before any of it is built."""
    size = 0
    anchored: dict[str, int] = {}
    opened: list[tuple[str, int]] = []
    event: Any
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.AliasEvent):
            inside_itself = any(anchor == event.anchor for anchor, _ in opened)
            size += LARGEST_BYTES + 1 if inside_itself else anchored.get(event.anchor or "", 0)
        elif isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor or ""] = length = len(event.value.encode(errors="replace")) + 1
            size += length
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor or "", size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            anchored[anchor] = size - start
        place = f"{file}:{event.start_mark.line + 1}"
        if size > LARGEST_BYTES:
            raise BadInput(f"{place}: over 1 MB once its aliases are expanded; use fewer aliases")
        if len(opened) > DEEPEST:
            raise BadInput(f"{place}: nested more than {DEEPEST} deep; is a bracket left open?")


def _syntax_error(error: yaml.MarkedYAMLError, text: str, file: Path) -> BadInput:
    mark = error.problem_mark or error.context_mark
    line, column = (mark.line, mark.column) if mark else (0, 0)
    if "\t" in "".join(text.splitlines()[line : line + 1]):
        fix = "indent with spaces, not tabs"
    elif error.context and error.context_mark:
        fix = f"check the indentation, brackets and quotes from line {error.context_mark.line + 1}"
    else:
        fix = "check the indentation, and put text that holds ': ' in quotes"
    return BadInput(f"{file}:{line + 1}:{column + 1}: not valid YAML ({error.problem}): {fix}")

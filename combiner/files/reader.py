"""YAML as plain data with line numbers.

Every scalar stays text, so YAML 1.1's typing (`no`, `010`, `2110.02350`) changes nothing: the schema says what is a
number. Only an unquoted `null`, `~` or nothing at all becomes None.
"""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from combiner.declarations import disk
from combiner.errors import MOST_PROBLEMS, InputError, KeyPath, Location, Problems, input_error

MOST_NESTING = 20
MOST_VALUES = 400_000
MOST_KEYS = 20_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_CHARACTERS_PER_VALUE = 30
_BLOCK_START = re.compile(r"( *(?:- +)?)[^#]*: +\|(?=[-+]?\s*(#.*)?$)")
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})


@dataclass(frozen=True)
class Tree:
    """The content of one YAML document, and the line of each key and list item."""

    file: str
    data: Any
    lines: dict[KeyPath, int]


def _with_ragged_blocks(text: str) -> str:
    """State the indentation of each `|` block whose first line is not its leftmost, as in a pasted matrix.

    YAML takes a block's indentation from its first line, and would refuse the column labels above row labels.
    """
    if "|" not in text or text.count("\n") > MOST_VALUES:
        return text
    lines = text.split("\n")
    start, end, key_indent, first = None, 0, 0, None
    for number, line in enumerate(lines):
        if not line or line.isspace():
            continue
        content = line.lstrip(" ")
        indent = len(line) - len(content)
        if start is not None and indent > key_indent:
            is_ragged = content[0] == "\t" if first is None else indent < first and not re.match(r"#|\w+:", content)
            if is_ragged and end:
                lines[start], end = f"{lines[start][:end]}1{lines[start][end:]}", 0
            first = first or indent
        elif "|" in line and len(line) < 500 and (opening := _BLOCK_START.match(line)):
            start, end, key_indent, first = number, opening.end(), len(opening[1]), None
        else:
            start = None
    return "\n".join(lines)


def read_tree(path: Path, problems: Problems | None = None) -> Tree:
    """The one document of a YAML file, which must be a mapping. Repeated keys are added to `problems`, if given."""
    text, builder = disk.read_text(path), _Builder(str(path), problems or Problems())
    try:
        for event in yaml.parse(_with_ragged_blocks(text), Loader=_LOADER):
            builder.take(event)
    except yaml.YAMLError as error:
        raise _syntax_error(error, text, str(path)) from None
    if problems is None:
        builder.problems.raise_any()
    trees = [tree for tree in builder.trees if tree.data is not None]
    if len(trees) > 1:
        where = Location(str(path), trees[1].lines.get(()))
        raise input_error("the file holds several YAML documents", "Give each its own file", where)
    if not trees or not isinstance(trees[0].data, dict):
        cause = "the file is not a list of 'key: value' lines" if trees else "the file is empty"
        raise input_error(cause, "Start with 'observables:' or 'measurements:'", Location(str(path), 1))
    return trees[0]


def _syntax_error(error: yaml.YAMLError, text: str, file: str) -> InputError:
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        line = text.encode()[: getattr(error, "position", 0)].count(b"\n") + 1
        return input_error("the file holds a control character", "Save it as plain UTF-8 text", Location(file, line))
    problem, where = getattr(error, "problem", ""), Location(file, mark.line + 1)
    line_text = "".join(text.split("\n")[mark.line : mark.line + 1])
    if re.match(r" *\t", line_text):
        return input_error("the line is indented with a tab, which YAML forbids", "Indent with spaces", where)
    if pasted := re.search(r"(?m)^ *\xa0|:\xa0", text):
        where = Location(file, text.count("\n", 0, pasted.start()) + 1)
        return input_error("the line has no-break spaces, which YAML takes for text", "Use ordinary spaces", where)
    if line_text.startswith("```"):
        return input_error("the line is a Markdown code fence", "Remove it, and the one that pairs with it", where)
    if "nesting" in problem:
        return input_error(f"the YAML is nested more than {MOST_NESTING} levels deep", "Flatten it", where)
    if "escape" in problem or "hexdecimal" in problem:
        return input_error("a backslash in double quotes starts an escape", "Use single quotes: '\\beta'", where)
    opened = getattr(error, "context_mark", None)
    since = f" from line {opened.line + 1} on" if opened and opened.line != mark.line else ""
    remedy = f"Check the indentation and brackets{since}, and quote text that holds ': ', ',', '{{' or '['"
    return input_error(f"this is not valid YAML: {problem}", remedy, where)


@dataclass
class _Open:
    """A list or mapping whose end has not been read yet."""

    content: Any
    path: KeyPath
    anchor: str | None
    flow: bool
    values_before: int
    key: str | None = None
    inherited: dict[str, Any] = field(default_factory=dict)


class _Builder:
    """Builds trees from parser events without recursion, so that no file can exhaust the stack or the memory."""

    def __init__(self, file: str, problems: Problems) -> None:
        self.file = file
        self.trees: list[Tree] = []
        self.problems = problems
        self._open: list[_Open] = []
        self._lines: dict[KeyPath, int] = {}
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0
        self._line = 0

    def take(self, event: Any) -> None:
        self._line = event.start_mark.line + 1
        if isinstance(event, yaml.ScalarEvent):
            self._count(1 + len(event.value) // _CHARACTERS_PER_VALUE)
            self._scalar(event)
        elif isinstance(event, yaml.CollectionStartEvent):
            self._count(1)
            self._start(event)
        elif isinstance(event, yaml.CollectionEndEvent):
            self._end()
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._input_error(f"the alias *{event.anchor} has no anchor", "Quote text that starts with *")
            value, size = self._anchors[event.anchor]
            self._count(size)
            self._next_path()
            self._put(value)

    def _scalar(self, event: Any) -> None:
        if event.anchor:
            self._anchors[event.anchor] = (event.value, 1 + len(event.value) // _CHARACTERS_PER_VALUE)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._input_error(f"the YAML tag {event.tag} is not supported", "Quote text that starts with !")
        top = self._open[-1] if self._open else None
        if top and isinstance(top.content, dict) and top.key is None:
            self._key(top, unicodedata.normalize("NFC", event.value))
            return
        if top and top.flow and top.key and not event.value and not event.style:
            self._check_lone_key(top, top.key)
        self._next_path()
        self._put(None if not event.style and event.value in _NULLS else event.value)

    def _key(self, top: _Open, key: str) -> None:
        if key[:1].isspace() and not key[0].isascii():
            raise self._input_error("the line is indented with no-break spaces", "Indent with ordinary spaces")
        if key in top.content:
            first = self._lines[(*top.path, key)]
            cause = f"the key '{key}' is given twice, on lines {first} and {self._line}"
            self.problems.add(cause, "Remove or rename one", Location(self.file, self._line))
            if len(self.problems.found) >= MOST_PROBLEMS:
                self.problems.raise_any()
        if len(top.content) >= MOST_KEYS:
            raise self._input_error(f"one mapping has more than {MOST_KEYS:,} keys", "Split the file")
        top.key = key
        self._lines[(*top.path, key)] = self._line

    def _check_lone_key(self, top: _Open, key: str) -> None:
        """A key without a value inside {...} is mostly the rest of a value that a comma cut short."""
        before = next(reversed(top.content.values()), None)
        in_brackets = isinstance(before, str) and before.count("(") > before.count(")")
        if key.isidentifier() and not in_brackets:
            return
        if key[0].isdigit() and not (in_brackets and re.search(r"\w\(", str(before))):
            raise self._input_error(f"the comma before '{key}' looks like a decimal comma", "Write a decimal point")
        if ":" in key and not in_brackets:
            raise self._input_error(f"'{key}' has no space after its colon", "Write 'key: value'")
        cause = f"a comma inside {{...}} ends the entry, which leaves '{key}' on its own"
        raise self._input_error(cause, "Quote the expression: theory: 'atan2(y, x)'")

    def _start(self, event: Any) -> None:
        if len(self._open) >= MOST_NESTING:
            raise self._input_error(f"the YAML is nested more than {MOST_NESTING} levels deep", "Flatten it")
        if event.tag:
            raise self._input_error(f"the YAML tag {event.tag} is not supported", "Remove it")
        content: Any = {} if isinstance(event, yaml.MappingStartEvent) else []
        self._open.append(_Open(content, self._next_path(), event.anchor, bool(event.flow_style), self._values))

    def _end(self) -> None:
        done = self._open.pop()
        content = done.inherited | done.content if done.inherited else done.content
        if done.anchor:
            self._anchors[done.anchor] = (content, self._values - done.values_before + 1)
        self._put(content)

    def _next_path(self) -> KeyPath:
        """The path of the value that starts here."""
        if not self._open:
            self._lines[()] = self._line
            return ()
        top = self._open[-1]
        if isinstance(top.content, list):
            path = (*top.path, len(top.content))
            if self._line != self._lines.get(top.path):
                self._lines[path] = self._line
            return path
        if top.key is None:
            raise self._input_error("a key must be plain text", "Quote text that holds '{', '[' or '*'")
        return (*top.path, top.key)

    def _put(self, value: Any) -> None:
        if not self._open:
            self.trees.append(Tree(self.file, value, self._lines))
            self._lines = {}
            return
        top = self._open[-1]
        if isinstance(top.content, list):
            top.content.append(value)
        elif top.key == "<<" and isinstance(value, dict):
            top.inherited = value | top.inherited
        else:
            top.content[top.key] = value
        top.key = None

    def _count(self, values: int) -> None:
        self._values += values
        if self._values > MOST_VALUES:
            cause = f"the file holds more than {MOST_VALUES:,} values, with its aliases expanded"
            raise self._input_error(cause, "Split it")

    def _input_error(self, cause: str, remedy: str) -> InputError:
        return input_error(cause, remedy, Location(self.file, self._line))

"""YAML as plain data with line numbers.

Every scalar stays text, so YAML 1.1's typing (`no`, `010`, `2110.02350`) changes nothing: the schema says what is a
number. Only an unquoted `null`, `~` or nothing at all becomes None.
"""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from combiner.errors import MOST_PROBLEMS, InputError, KeyPath, Location, Problems, input_error
from combiner.inputs import disk

MOST_NESTING = 20
MOST_VALUES = 400_000
MOST_KEYS = 20_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_CHARACTERS_PER_VALUE = 30
_BLOCK_START = re.compile(r"( *(?:- +)?)[^#]*: +\|(?=[-+]?\s*(#.*)?$)")
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})

# The content of one YAML document, and the line of each key and list item.
Tree: TypeAlias = tuple[Any, dict[KeyPath, int]]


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


def read_tree(path: Path, problems: Problems) -> Tree:
    """The one document of a YAML file, which must be a mapping. Repeated keys are added to `problems`."""
    text, file = disk.read_text(path), str(path)
    try:
        trees = list(_Builder(_with_ragged_blocks(text), file, problems).trees())
    except yaml.YAMLError as error:
        raise _syntax_error(error, text, file) from None
    if len(trees) > 1:
        _, lines = trees[1]
        raise input_error("the file holds several YAML documents", "Give each its own file", Location(file, lines[()]))
    if not trees or not isinstance(trees[0][0], dict):
        cause = "the file is not a list of 'key: value' lines" if trees else "the file is empty"
        raise input_error(cause, "Start with 'observables:' or 'measurements:'", Location(file, 1))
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


class _Builder:
    """Builds trees from the parser's events, within limits, so that no file can exhaust the stack or the memory."""

    def __init__(self, text: str, file: str, problems: Problems) -> None:
        self._events = map(self._checked, yaml.parse(text, Loader=_LOADER))
        self._file = file
        self._problems = problems
        self._lines: dict[KeyPath, int] = {}
        self._anchors: dict[str | None, tuple[Any, int]] = {}
        self._values = 0
        self._line = 0

    def trees(self) -> Iterator[Tree]:
        """The documents that are not empty."""
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                self._lines = {(): self._line}
                if (content := self._value(event, ())) is not None:
                    yield content, self._lines

    def _checked(self, event: Any) -> Any:
        """Each event passes here first. An alias counts as all that it stands for."""
        self._line = event.start_mark.line + 1
        if isinstance(event, yaml.ScalarEvent):
            self._count(size := 1 + len(event.value) // _CHARACTERS_PER_VALUE)
            if event.anchor:
                self._anchors[event.anchor] = event.value, size
            if event.tag not in (None, "tag:yaml.org,2002:str"):
                raise self._input_error(f"the YAML tag {event.tag} is not supported", "Quote text that starts with !")
        elif isinstance(event, yaml.CollectionStartEvent):
            self._count(1)
            if event.tag:
                raise self._input_error(f"the YAML tag {event.tag} is not supported", "Remove it")
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._input_error(f"the alias *{event.anchor} has no anchor", "Quote text that starts with *")
            self._count(self._anchors[event.anchor][1])
        return event

    def _value(self, event: Any, path: KeyPath) -> Any:
        """The value that starts with an event."""
        if isinstance(event, yaml.ScalarEvent):
            return None if not event.style and event.value in _NULLS else event.value
        if isinstance(event, yaml.AliasEvent):
            return self._anchors[event.anchor][0]
        if len(path) >= MOST_NESTING:
            raise self._input_error(f"the YAML is nested more than {MOST_NESTING} levels deep", "Flatten it")
        before, is_list = self._values, isinstance(event, yaml.SequenceStartEvent)
        content = self._list(path) if is_list else self._mapping(path, event.flow_style)
        if event.anchor:
            self._anchors[event.anchor] = content, self._values - before + 1
        return content

    def _list(self, path: KeyPath) -> list[Any]:
        content: list[Any] = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            if self._line != self._lines.get(path):
                self._lines[*path, len(content)] = self._line
            content.append(self._value(event, (*path, len(content))))
        return content

    def _mapping(self, path: KeyPath, in_braces: bool) -> dict[str, Any]:
        content: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key, event = self._key(event, content, path), next(self._events)
            if in_braces and key and isinstance(event, yaml.ScalarEvent) and not event.value and not event.style:
                self._check_lone_key(key, before=next(reversed(content.values()), None))
            value = self._value(event, (*path, key))
            if key == "<<" and isinstance(value, dict):
                inherited = value | inherited
            else:
                content[key] = value
        return inherited | content

    def _key(self, event: Any, content: dict[str, Any], path: KeyPath) -> str:
        if not isinstance(event, yaml.ScalarEvent):
            raise self._input_error("a key must be plain text", "Quote text that holds '{', '[' or '*'")
        key = unicodedata.normalize("NFC", event.value)
        if key[:1].isspace() and not key[0].isascii():
            raise self._input_error("the line is indented with no-break spaces", "Indent with ordinary spaces")
        if key in content:
            cause = f"the key '{key}' is given twice, on lines {self._lines[*path, key]} and {self._line}"
            self._problems.add(cause, "Remove or rename one", Location(self._file, self._line))
            if len(self._problems.found) >= MOST_PROBLEMS:
                self._problems.raise_any()
        if len(content) >= MOST_KEYS:
            raise self._input_error(f"one mapping has more than {MOST_KEYS:,} keys", "Split the file")
        self._lines[*path, key] = self._line
        return key

    def _check_lone_key(self, key: str, before: Any) -> None:
        """A key without a value inside {...} is mostly the rest of the value `before` it, cut short by a comma."""
        in_brackets = isinstance(before, str) and before.count("(") > before.count(")")
        if key.isidentifier() and not in_brackets:
            return
        if key[0].isdigit() and not (in_brackets and re.search(r"\w\(", str(before))):
            raise self._input_error(f"the comma before '{key}' looks like a decimal comma", "Write a decimal point")
        if ":" in key and not in_brackets:
            raise self._input_error(f"'{key}' has no space after its colon", "Write 'key: value'")
        cause = f"a comma inside {{...}} ends the entry, which leaves '{key}' on its own"
        raise self._input_error(cause, "Quote the expression: theory: 'atan2(y, x)'")

    def _count(self, values: int) -> None:
        self._values += values
        if self._values > MOST_VALUES:
            cause = f"the file holds more than {MOST_VALUES:,} values, with its aliases expanded"
            raise self._input_error(cause, "Split it")

    def _input_error(self, cause: str, remedy: str) -> InputError:
        return input_error(cause, remedy, Location(self._file, self._line))

"""Putting indices and the cells of tables into a text, and writing out its sums.

An expression comes out as the text that one would have typed, so it has the same tree and the same digest.
"""

import math
import re
from collections.abc import Iterator, Mapping

from combiner.errors import listed, suggestion
from combiner.inputs.families.brackets import ROUND, SQUARE, masked, split
from combiner.inputs.families.table import WHOLE_NUMBER, FamilyTable, Labels, to_label
from combiner.inputs.fields import NAME_PATTERN, BadValue, is_number, plain_signs
from combiner.inputs.parser import MOST_CHARACTERS, Call, Operation, Syntax, parse

# Each value of an index and each piece of text is a step, and a long text one for every few characters.
MOST_STEPS = 400_000
MOST_VALUES = 10_000
MOST_INDICES = 10

FOR = r"(?<![^\s)\]])for\s+(?=[^\W\d])"
_CHARACTERS_PER_STEP = 10
_STEPS_PER_CALCULATION = 3
_NAME = re.compile(NAME_PATTERN)
_WORD = re.compile(rf"(?:[\w.]|{SQUARE})+")
_TERM = re.compile(rf"(?P<word>{_WORD.pattern})(?:\s*(?P<call>{ROUND})|(?P<keyword>(?=\s*=)))?|{ROUND}")
_LOOKUP = re.compile(rf"(?P<table>{NAME_PATTERN})(?:\.(?P<column>\w+))?(?P<subscripts>(?:{SQUARE})+)")
_SQUARE = re.compile(SQUARE)
_MISSING = ("nan", "inf", "infinity", "n/a")
_LOOP_REMEDY = "Write 'for i in 1..8', 'for q in (plus, minus)', or 'for i in' and a table's name"

Indices = Mapping[str, str]


class Substitution:
    """Works with the tables of one file, and within its limits. Methods raise `BadValue`."""

    def __init__(self, tables: Mapping[str, FamilyTable]) -> None:
        self.tables = tables
        self._steps = 0

    @property
    def is_exhausted(self) -> bool:
        return self._steps > MOST_STEPS

    def count(self, text: str = "") -> str:
        self._steps += 1 + len(text) // _CHARACTERS_PER_STEP
        if self.is_exhausted:
            cause = f"writing out the file's families and sums takes more than {MOST_STEPS:,} steps"
            raise BadValue(cause, "Use fewer values of the indices, or move repeated expressions into a definition")
        return text

    def loop(self, clause: str, indices: Indices) -> Iterator[Indices]:
        """The indices for each period of `i in 1..8 for q in (plus, minus)`. The last index changes fastest."""
        loops: list[tuple[list[str], str]] = []
        names: list[str] = []
        for part in split(self.count(clause), f",|{FOR}"):
            name, *run = split(part, r"\sin\b", 1)
            if not _NAME.fullmatch(name):
                raise BadValue(f"'for {clause[:60]}' cannot be read", _LOOP_REMEDY)
            if name in (*indices, *names, *(taken for group, _ in loops for taken in group)) or name in self.tables:
                raise BadValue(f"'{name}' already names an index or a table", "Choose another name for the index")
            names.append(name)
            if len(indices) + len(names) + sum(len(group) for group, _ in loops) > MOST_INDICES:
                raise BadValue(f"there are more than {MOST_INDICES} indices at once", "Use fewer")
            if run:
                loops.append((names, run[0]))
                names = []
        if names:
            raise BadValue(f"'for {clause[:60]}' gives no values for '{names[0]}'", _LOOP_REMEDY)
        return self._turns(loops, indices)

    def _turns(self, loops: list[tuple[list[str], str]], indices: Indices) -> Iterator[Indices]:
        if not loops:
            yield indices
            return
        names, run = loops[0]
        for labels in self._run(run, indices):
            if len(labels) != len(names):
                cause = f"'{run[:60]}' gives {len(labels)} at a time, but '{', '.join(names)}' needs {len(names)}"
                raise BadValue(f"the number of indices is wrong: {cause}", "Name one index for each key column")
            yield from self._turns(loops[1:], {**indices, **dict(zip(names, labels, strict=True))})

    def _run(self, text: str, indices: Indices) -> list[Labels]:
        if text in self.tables:
            values = self.tables[text].run()
        elif re.fullmatch(f"{ROUND}|{SQUARE}", masked(text)):
            values = [(label,) for item in split(text[1:-1], ",") for label in self._item(item, indices)]
        elif len(split(text, r"\.\.")) == 2:
            values = [(label,) for label in self._item(text, indices)]
        else:
            raise BadValue(
                f"'{text[:60]}' is not a range, a list or a table", suggestion(text, self.tables, _LOOP_REMEDY)
            )
        self._steps += len(values)
        self.count(text)
        if len(set(values)) < len(values):
            raise BadValue(f"'{text[:60]}' gives an index the same value twice", "List each value once")
        return values

    def _item(self, text: str, indices: Indices) -> list[str]:
        ends = split(text, r"\.\.")
        if len(ends) != 2:
            if not text or len(text.split()) > 1 or len(ends) > 2:
                raise BadValue(f"'{text[:60]}' cannot be the value of an index", _LOOP_REMEDY)
            return [self._label(text, indices) if _mentions(text, indices) or "[" in text else to_label(text)]
        first, last = (self._whole_number(end, indices) for end in ends)
        if last - first >= MOST_VALUES:
            raise BadValue(f"the range {first}..{last} has more than {MOST_VALUES:,} values", "Use fewer")
        # Only a range that depends on an index may be empty, as 1..i-1 is for the first i.
        if last < first and not _mentions(text, indices):
            raise BadValue(f"the range {first}..{last} is empty", "Give the lower end first")
        self._steps += max(0, last - first)
        self.count()
        return [str(value) for value in range(first, last + 1)]

    def expression(self, text: str, indices: Indices) -> str:
        """An expression without indices, tables and sums."""
        text, pieces, done = self.count(text).strip(), [], 0
        for term in _TERM.finditer(masked(text)):
            written = text[term.start() : term.end()]
            if term["word"] is None:
                written = f"({self.expression(written[1:-1], indices)})"
            elif term["call"]:
                function = self._word(text[slice(*term.span("word"))], indices, True)
                written = self._call(function, text[slice(*term.span("call"))][1:-1], indices)
            elif term["keyword"] is None or "[" in written:
                written = self._word(written, indices, len(written) == len(text))
            pieces += [text[done : term.start()], written]
            done = term.end()
        return "".join(pieces) + text[done:]

    def _word(self, word: str, indices: Indices, is_alone: bool) -> str:
        if "[" not in word:
            return self._operand(indices[word], is_alone) if word in indices else word
        lookup = _LOOKUP.match(masked(word))
        if lookup and lookup["table"] in self.tables:
            if lookup.end() < len(word):
                raise BadValue(f"'{word[:60]}' starts with the name of a table", "Give the table another name")
            return self._operand(self._cell(word, lookup, indices), is_alone)
        if lookup and lookup["column"]:
            remedy = suggestion(lookup["table"], self.tables, "Add it under 'tables', in this file")
            raise BadValue(f"there is no table '{lookup['table']}'", remedy)
        name = _replaced(word, [self._spelt(inside, indices, True) for inside in _insides(word)])
        if not _NAME.fullmatch(name):
            cause = f"'{word[:60]}' gives '{name[:60]}', which is not a name"
            raise BadValue(cause, "Write an index that stands for a number without brackets, and products with '*'")
        return name

    def _operand(self, text: str, is_alone: bool) -> str:
        """A cell or the value of an index, in brackets wherever its neighbours could change its meaning."""
        text = plain_signs(self.count(text)).strip()
        if text.lower().lstrip("+-") in _MISSING:
            raise BadValue(f"'{text}' is not a finite number", "Correct the table")
        if _NAME.fullmatch(text) or (is_number(text) and text[0] not in "+-"):
            return text
        try:
            parse(text)
        except BadValue as error:
            raise BadValue(f"'{text[:60]}' is not a number or an expression", error.remedy) from None
        return text if is_alone else f"({text})"

    def _call(self, function: str, inside: str, indices: Indices) -> str:
        """A last argument with `for` stands for several. `sum` and `product` join them."""
        head, *clause = split(inside, FOR, 1)
        *written, last = split(head, ",")
        arguments = [self.expression(argument, indices) for argument in written]
        if not clause:
            return f"{function}({', '.join([*arguments, self.expression(last, indices)])})"
        if not last or (function in ("sum", "product") and written):
            raise BadValue(f"{function} needs one expression before 'for'", f"Write {function}(x[i] for i in 1..8)")
        length = 0
        for turn in self.loop(clause[0], indices):
            arguments.append(self.expression(last, turn))
            length += len(arguments[-1])
            if length > MOST_CHARACTERS:
                cause = f"written out, the expression is longer than {MOST_CHARACTERS:,} characters"
                raise BadValue(cause, "Split it into definitions")
        if function == "sum":
            return f"({' + '.join(arguments) or 0})"
        if function == "product":
            return f"({'*'.join(f'({factor})' for factor in arguments) or 1})"
        return f"{function}({', '.join(arguments)})"

    def text(self, text: str, indices: Indices, is_latex: bool = False) -> str:
        """Any other text. Brackets that hold no index and follow no table's name stay as they are."""
        if text in indices:
            return self.count(indices[text])
        if "[" not in self.count(text):
            return text
        pieces, done = [], 0
        for found in _WORD.finditer(masked(text, False)):
            start, mask = found.start(), found[0]
            if "[" not in mask:
                continue
            lookup = _LOOKUP.match(mask)
            if lookup and lookup["table"] in self.tables:
                filled = {(0, lookup.end()): self._cell(text[start : start + lookup.end()], lookup, indices)}
            else:
                filled = {}
            for bracket in _SQUARE.finditer(mask, max((end for _, end in filled), default=0)):
                inside = text[start + bracket.start() + 1 : start + bracket.end() - 1]
                if _mentions(inside, indices) and "\\" not in inside:
                    filled[bracket.span()] = self._spelt(inside, indices, not is_latex and mask != bracket[0])
            for (first, end), value in filled.items():
                is_script = is_latex and text[start + first - 1 : start + first] in ("_", "^") and len(value) > 1
                pieces += [text[done : start + first], self.count(f"{{{value}}}" if is_script else value)]
                done = start + end
        return "".join(pieces) + text[done:]

    def _cell(self, word: str, lookup: re.Match[str], indices: Indices) -> str:
        table, labels = self.tables[lookup["table"]], []
        for subscript in (part for inside in _insides(word) for part in split(inside, ",")):
            is_label = subscript not in indices and (subscript in table.labels or _NAME.fullmatch(subscript))
            labels.append(subscript if is_label else self._label(subscript, indices))
        return table.cell(tuple(labels), lookup["column"])

    def _spelt(self, inside: str, indices: Indices, is_name: bool) -> str:
        """What replaces `[inside]`. In a name, -3 is `m3` and the comma between two indices an underscore."""
        labels = [self.count(self._label(subscript, indices)) for subscript in split(inside, ",")]
        if is_name:
            return "_".join(f"m{label[1:]}" if re.fullmatch("-[0-9]+", label) else label for label in labels)
        return ",".join(labels)

    def _label(self, subscript: str, indices: Indices) -> str:
        if subscript in indices:
            return indices[subscript]
        if len(subscript) > 1 and subscript[0] == subscript[-1] and subscript[0] in "'\"":
            return to_label(subscript[1:-1])
        if "[" in subscript and _WORD.fullmatch(masked(subscript)):
            return to_label(self._word(subscript, indices, True))
        return str(self._whole_number(subscript, indices))

    def _whole_number(self, text: str, indices: Indices) -> int:
        if number := WHOLE_NUMBER.fullmatch(text):
            return int(number[1])
        written = self.expression(text, indices)
        self._steps += _STEPS_PER_CALCULATION
        try:
            value = _evaluated(parse(written))
        except (BadValue, ArithmeticError, ValueError):
            value = math.nan
        if abs(value) < 1e15 and abs(value - round(value)) < 1e-9:
            return round(value)
        shown = f"'{text[:60]}'" if written == text else f"'{text[:60]}', here {written[:60]},"
        remedy = (
            f"The indices here are {listed(indices)}" if indices else "Declare an index, as in 'x[i] for i in 1..8:'"
        )
        raise BadValue(
            f"{shown} is neither an index nor a whole number", f"{remedy}. Terms and arguments take round brackets"
        )


def _evaluated(tree: Syntax) -> float:
    """The value of arithmetic on indices; NaN if it holds anything else."""
    if isinstance(tree, Operation):
        values = [_evaluated(operand) for operand in tree.operands]
        if tree.operator == "**":
            return math.nan if any(map(math.isnan, values)) else math.pow(*values)
        return sum(values) if tree.operator == "+" else math.prod(values)
    if isinstance(tree, Call) and tree.function in ("abs", "sign") and len(tree.arguments) == 1 and not tree.keywords:
        value = _evaluated(tree.arguments[0])
        return abs(value) if tree.function == "abs" else value and value / abs(value)
    return tree if isinstance(tree, float) else math.nan


def _mentions(text: str, indices: Indices) -> bool:
    return any(word in indices for word in _NAME.findall(text))


def _insides(word: str) -> list[str]:
    return [word[bracket.start() + 1 : bracket.end() - 1] for bracket in _SQUARE.finditer(masked(word))]


def _replaced(word: str, values: list[str]) -> str:
    """A word with one value in place of each pair of brackets."""
    return "".join(part + value for part, value in zip(_SQUARE.split(masked(word)), [*values, ""], strict=True))
